# Counts the words of a file by their endings.
my %endings;
while (<>) {
    $endings{ lc $1 }++ while /(\w{1,3})\b/g;
}
print "$_ $endings{$_}\n" for sort keys %endings;

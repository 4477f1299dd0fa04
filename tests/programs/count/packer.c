// usage: packer pack PROGRAM >>COPY-OF-PACKER
// Run with no arguments, such a copy unpacks the static program at its end and jumps there.
#include <elf.h>

#include "hazard.h"

enum { LARGEST = 1 << 16 };
static unsigned char image[LARGEST];

static void scramble(void)
{
    for (size_t index = 0; index < sizeof image; index++)
        image[index] ^= index * 7 + 1;
}

static void load(const Elf64_Phdr *segment)
{
    size_t skip = segment->p_vaddr % getpagesize(), size = skip + segment->p_memsz;
    char *start = mmap((char *)segment->p_vaddr - skip, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    EXPECT(start != MAP_FAILED);
    memcpy(start + skip, image + segment->p_offset, segment->p_filesz);
    __builtin___clear_cache(start, start + size);
    if (segment->p_flags & PF_X)
        EXPECT(mprotect(start, size, PROT_READ | PROT_EXEC) == 0);
}

int main(int count, char **arguments)
{
    FILE *file = fopen(count > 2 ? arguments[2] : "/proc/self/exe", "rb");
    EXPECT(file && (count > 2 || fseek(file, -LARGEST, SEEK_END) == 0));
    EXPECT(fread(image, 1, sizeof image, file) > 0 && fclose(file) == 0);
    scramble();
    if (count > 2)
        return fwrite(image, sizeof image, 1, stdout) != 1;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(image + header->e_phoff);
    for (int index = 0; index < header->e_phnum; index++)
        if (segments[index].p_type == PT_LOAD)
            load(&segments[index]);
    ((void (*)(void))header->e_entry)();
}

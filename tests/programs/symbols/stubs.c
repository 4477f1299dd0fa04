// Calls through the PLT: to another module, and to a function that a resolver chooses.
void imported(void);
void also_by_address(void);
void caller(void);
void (*volatile address)(void);

static void implementation(void)
{
}

__attribute__((used)) static void (*resolve(void))(void)
{
    return implementation;
}

__attribute__((visibility("hidden"), ifunc("resolve"))) void chosen(void);

void caller(void)
{
    imported();
    chosen();
    address = also_by_address;
    also_by_address();
    address = 0;
}

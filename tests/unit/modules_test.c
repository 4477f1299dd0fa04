// Locates the test's own mappings, and copies of its own file.
#include "unit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "symbols/module.h"

static struct profile *profile;
static struct modules *modules;
static char folder[] = "/tmp/luacpi-modules-XXXXXX";

static int set_up(__attribute__((unused)) void **state)
{
    modules = modules_new(profile = profile_new());
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    modules_free(modules);
    profile_free(profile);
    return 0;
}

static struct place locate(uintptr_t address)
{
    mapping_list list = {0};
    mappings_read(&list, getpid());
    const struct mapping *mapping = mappings_find(&list, address);
    struct place place = modules_locate(modules, getpid(), mapping);
    place.address += address - mapping->start;
    mappings_free(&list);
    return place;
}

static const char *name_at(struct place place)
{
    (void)PROFILE_ADD(profile, frames, .module = module_row(place.module),
                      .address = place.address);
    modules_describe(modules);
    VEC_EACH (symbol, &profile->symbols)
        if (symbol->module == place.module->row && (uint64_t)symbol->address == place.address)
            return profile_text(profile, symbol->name).bytes;
    return "";
}

// Overwrites the file in place, and gives the mapping that a process now gone had of it.
static struct mapping write_file(char *path, struct bytes contents, size_t size)
{
    struct stat status;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(write(descriptor, contents.start, contents.size), contents.size);
    assert_int_equal(ftruncate(descriptor, size), 0);
    fstat(descriptor, &status);
    close(descriptor);
    return (struct mapping){.start = 0x70000,
                            .protection = PROT_EXEC,
                            .device = status.st_dev,
                            .inode = status.st_ino,
                            .path = path};
}

static struct module *module_of(struct mapping mapping)
{
    return modules_locate(modules, -1, &mapping).module;
}

UNIT_TEST(our_own_functions_are_found)
{
    struct place place = locate((uintptr_t)locate);
    Dl_info loaded;
    dladdr(folder, &loaded);
    assert_int_equal(place.address, (uintptr_t)locate - (uintptr_t)loaded.dli_fbase);
    assert_string_equal(name_at(place), "locate");
    assert_int_equal(profile->lines.count, 1);
    assert_string_equal(basename(profile_text(profile, profile->lines.items[0].file).bytes),
                        "modules_test.c");
}

UNIT_TEST(the_vdso_has_names)
{
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *function = vdso ? dlsym(vdso, "__vdso_clock_getres") : NULL;
    if (!function && !(vdso && (function = dlsym(vdso, "__kernel_clock_getres"))))
        skip();
    struct place place = locate((uintptr_t)function);
    assert_string_equal(place.module->path, "[vdso]");
    assert_non_null(strstr(name_at(place), "clock_getres"));
}

UNIT_TEST(code_outside_elf_files_keeps_its_address)
{
    write_file("text", (struct bytes){0}, 4096);
    int descriptors[] = {-1, memfd_create("code", 0), open("text", O_RDONLY)};
    for (size_t index = 0; index < COUNT_OF(descriptors); index++) {
        void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | (index ? 0 : MAP_ANONYMOUS),
                          descriptors[index], 0);
        struct place place = locate((uintptr_t)page + 5);
        assert_string_equal(place.module->path, "[generated]");
        assert_int_equal(place.address, (uintptr_t)page + 5);
        assert_false(module_function_at(place, &(struct function_bounds){0}));
    }
    struct module *second = module_version(modules->generated, 2);
    assert_ptr_equal(second, module_version(modules->generated, 2));
    row_id row = module_row(second);
    assert_int_equal(PROFILE_ROW(profile, modules, row)->version, 2);
}

UNIT_TEST(a_replaced_file_is_not_taken_for_the_mapped_one)
{
    struct bytes image = locate((uintptr_t)locate).module->file->image;
    char *path = format_text("%s/replaced", folder);
    struct mapping first = write_file(path, image, image.size);
    rename(path, "kept");
    struct mapping second = write_file(path, image, image.size);
    assert_null(module_of(first)->file);
    struct module *known = module_of(second);
    assert_non_null(known->file);

    rename(path, "kept too");
    assert_ptr_equal(module_of(write_file(path, image, image.size)), known); // rebuilt alike
    assert_ptr_not_equal(module_of(write_file(path, image, image.size + 1)), known);
    unlink(path);
    mkfifo(path, 0600);
    assert_ptr_equal(module_of(second), known);
    free(path);
}

UNIT_TEST(a_file_overwritten_in_place_never_gives_wrong_names)
{
    struct place ours = locate((uintptr_t)locate);
    struct bytes image = ours.module->file->image;
    char *paths[] = {format_text("%s/small", folder), format_text("%s/huge", folder)};
    struct module *small = module_of(write_file(paths[0], image, image.size));
    struct module *huge = module_of(write_file(paths[1], image, 100 << 20));
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        write_file(paths[index], (struct bytes){0}, 0);
        free(paths[index]);
    }
    assert_string_equal(name_at((struct place){small, ours.address}), "locate");
    assert_string_equal(name_at((struct place){huge, ours.address}), "");
    assert_int_equal(profile->notes.count, 1);
}

UNIT_TEST(segments_that_share_a_page_are_told_apart)
{
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[3];
    } image = {*(const Elf64_Ehdr *)locate((uintptr_t)locate).module->file->image.start,
               {{PT_LOAD, PF_R, 0, 0, 0, 0x500, 0x500, 0},
                {PT_LOAD, PF_R | PF_X, 0x500, 0x1500, 0, 0x200, 0x200, 0},
                {PT_LOAD, PF_R | PF_W, 0x700, 0x2700, 0, 0x100, 0x100, 0}}};
    image.header.e_phnum = COUNT_OF(image.segments);
    image.header.e_shoff = image.header.e_shnum = 0;
    struct rlimit before, few;
    getrlimit(RLIMIT_NOFILE, &before);
    few = (struct rlimit){32, before.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
    for (int count = 0; count < 100; count++) { // and no module keeps a descriptor
        char *path = format_text("%s/packed%d", folder, count);
        struct mapping mapping =
            write_file(path, (struct bytes){(uint8_t *)&image, sizeof image}, 0x800);
        assert_int_equal(modules_locate(modules, -1, &mapping).address, 0x1000);
        mapping.protection = PROT_READ | PROT_WRITE;
        assert_int_equal(modules_locate(modules, -1, &mapping).address, 0x2000);
        free(path);
    }
    setrlimit(RLIMIT_NOFILE, &before);
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *walk)
{
    return remove(path);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(our_own_functions_are_found),
        TEST(the_vdso_has_names),
        TEST(code_outside_elf_files_keeps_its_address),
        TEST(a_replaced_file_is_not_taken_for_the_mapped_one),
        TEST(a_file_overwritten_in_place_never_gives_wrong_names),
        TEST(segments_that_share_a_page_are_told_apart),
    };
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    return failures;
}

#include "profile/profile.h"

#include <string.h>

struct profile *profile_new(void)
{
    return NEW(struct profile);
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
#define FREE_TABLE(name, tag, COLUMNS) VEC_FREE(&profile->name);
    PROFILE_TABLES(FREE_TABLE)
    VEC_FREE(&profile->texts);
    map_free(&profile->text_ids);
    pool_free(&profile->text_storage);
    free(profile);
}

text_id profile_add_bytes(struct profile *profile, const void *bytes, size_t size)
{
    uint64_t hash = hash_bytes(bytes, size);
    for (uint64_t collisions = 0;; collisions++) {
        union map_value *id = map_slot(&profile->text_ids, hash, collisions);
        if (!id->number) {
            char *copy = memcpy(pool_allocate(&profile->text_storage, size + 1), bytes, size);
            VEC_PUSH(&profile->texts, (struct text){copy, size});
            return id->number = profile->texts.count;
        }
        struct text known = profile->texts.items[id->number - 1];
        if (known.size == size && memcmp(known.bytes, bytes, size) == 0)
            return id->number;
    }
}

text_id profile_add_text(struct profile *profile, const char *text)
{
    return text ? profile_add_bytes(profile, text, strlen(text)) : 0;
}

struct text profile_text(const struct profile *profile, text_id id)
{
    return id ? profile->texts.items[id - 1] : (struct text){0};
}

void profile_add_note(struct profile *profile, const char *topic, const char *text)
{
    struct note_row added = {profile_add_text(profile, topic), profile_add_text(profile, text)};
    VEC_EACH (row, &profile->notes)
        if (row->topic == added.topic && row->text == added.text)
            return;
    VEC_PUSH(&profile->notes, added);
}

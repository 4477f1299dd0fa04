#include <string.h>

#include "arch/emit_feed.h"
#include "count/inline/feed.h"

struct feeder {
    struct cache *cache;
    struct emitter *emitter;
    struct block *block;
    struct passage_builder builder;
    bool written;
    uint16_t written_at, after_writing;
    struct source sources[RECORD_WORDS];
    uint16_t preludes[MOST_PASSAGE_INSTRUCTIONS + 1];
};

struct feeder *feeder_new(struct cache *cache, struct emitter *emitter)
{
    if (!cache->counter->sim)
        return NULL;
    struct feeder *feeder = NEW(struct feeder);
    feeder->cache = cache;
    feeder->emitter = emitter;
    return feeder;
}

void feeder_begin(struct feeder *feeder, struct block *block)
{
    if (!feeder)
        return;
    feeder->block = block;
    feeder->written = false;
    for (size_t word = 0; word < RECORD_WORDS; word++)
        feeder->sources[word] = (struct source){NO_REGISTER, STILL_HELD};
    passage_begin(&feeder->builder, feeder->cache->passages, block->at.address, block->span->place,
                  block->span->lengths);
}

bool feeder_is_full(const struct feeder *feeder)
{
    return feeder && passage_is_full(&feeder->builder);
}

enum staging { STAGE_CHANGING, STAGE_FOR_WRITING, STAGE_ALL };

static void stage(struct feeder *feeder, enum staging which)
{
    uint16_t now = feeder->block->body_instructions;
    for (size_t index = 0; index < feeder->builder.capture_count; index++) {
        const struct capture *capture = &feeder->builder.captures[index];
        struct source *source = &feeder->sources[capture->word];
        source->name = capture->name;
        bool due = which == STAGE_FOR_WRITING ? !emit_can_record(capture->name)
                                              : which == STAGE_ALL || capture->until == now;
        if (due && source->staged_at == STILL_HELD) {
            emit_stage(feeder->emitter, capture->name, capture->word);
            source->staged_at = now;
        }
    }
}

static void write_record(struct feeder *feeder)
{
    stage(feeder, STAGE_FOR_WRITING);
    uint8_t names[RECORD_WORDS];
    for (size_t word = 0; word < RECORD_WORDS; word++)
        names[word] = feeder->sources[word].staged_at == STILL_HELD ? feeder->sources[word].name
                                                                    : NO_REGISTER;
    emit_feed(feeder->emitter, passage_number(&feeder->builder), feeder->builder.words,
              feeder->builder.word_count, names);
    const uint8_t *written = feeder->emitter->code.next;
    emit_give_back(feeder->emitter);
    feeder->written = true;
    feeder->written_at = feeder->block->body_instructions;
    feeder->after_writing = feeder->emitter->code.next - written;
}

static bool span_accesses_more(const struct feeder *feeder)
{
    const struct span *span = feeder->block->span;
    for (uint32_t index = feeder->builder.instructions, offset = feeder->builder.size;
         index < span->instructions; offset += span->lengths[index++])
        if (instruction_accesses(span->bytes + offset, span->lengths[index], 0).count)
            return true;
    return false;
}

static void end_prelude(struct feeder *feeder, const uint8_t *start)
{
    emit_give_back(feeder->emitter);
    feeder->preludes[feeder->block->body_instructions] = feeder->emitter->code.next - start;
}

// A store after an exclusive load can keep the exclusive store from ever succeeding.
void feeder_add(struct feeder *feeder, struct original instruction)
{
    if (!feeder)
        return;
    const uint8_t *start = feeder->emitter->code.next;
    bool exclusive = passage_add(&feeder->builder, instruction.bytes).opens_exclusive;
    if (exclusive && !span_accesses_more(feeder))
        write_record(feeder);
    else if (!feeder->written)
        stage(feeder, exclusive ? STAGE_ALL : STAGE_CHANGING);
    end_prelude(feeder, start);
}

static struct feed_plan *keep_plan(const struct feeder *feeder, uint32_t number)
{
    size_t sources = feeder->builder.record_words * sizeof *feeder->sources;
    size_t preludes = (feeder->block->body_instructions + 1) * sizeof *feeder->preludes;
    struct feed_plan *plan = pool_allocate(&feeder->cache->pool, sizeof *plan + sources + preludes);
    *plan = (struct feed_plan){number, feeder->written_at, feeder->after_writing,
                               feeder->builder.record_words, NULL};
    plan->preludes =
        memcpy(mempcpy(plan->sources, feeder->sources, sources), feeder->preludes, preludes);
    return plan;
}

void feeder_finish(struct feeder *feeder, const struct original *last)
{
    if (!feeder || (!last && !feeder->builder.instructions))
        return;
    struct block *block = feeder->block;
    const uint8_t *start = feeder->emitter->code.next;
    if (last)
        passage_add(&feeder->builder, last->bytes);
    if (!feeder->written)
        write_record(feeder);
    end_prelude(feeder, start);
    block->body_end = emit_here(feeder->emitter).address - block->code.address;
    block->feed = keep_plan(
        feeder, passage_finish(&feeder->builder, last ? block->span->ending : ENDS_NONE)->number);
}

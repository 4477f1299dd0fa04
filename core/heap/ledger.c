#include "heap/ledger.h"

#include <math.h>
#include <sys/param.h>

uint32_t ledger_open_account(struct ledger *ledger, row_id thread, row_id frame)
{
    VEC_PUSH(&ledger->accounts, (struct account){.thread = thread, .frame = frame});
    return ledger->accounts.count;
}

static void double_periods(struct ledger *ledger)
{
    struct period *periods = ledger->periods;
    for (size_t index = 0; index < PERIOD_LIMIT; index++) {
        struct period period = periods[index];
        periods[index] = (struct period){0};
        periods[index / 2].highest = MAX(periods[index / 2].highest, period.highest);
        periods[index / 2].allocations += period.allocations;
    }
    ledger->period /= 2;
    ledger->period_bits++;
}

void ledger_advance(struct ledger *ledger, uint64_t time)
{
    uint64_t elapsed = time > ledger->started ? time - ledger->started : 0;
    while (elapsed >> ledger->period_bits >= PERIOD_LIMIT)
        double_periods(ledger);
    while (ledger->period < elapsed >> ledger->period_bits)
        ledger->periods[++ledger->period].highest = ledger->bytes;
}

// An account that has not changed since the last peak holds what it held then. So a new peak costs
// nothing, and an account catches up just before it changes.
static struct account *catch_up(struct ledger *ledger, struct account *account)
{
    if (account->peaks != ledger->peaks)
        account->at_peak = account->live;
    account->peaks = ledger->peaks;
    return account;
}

void ledger_add(struct ledger *ledger, struct block block)
{
    struct account *account = catch_up(ledger, &ledger->accounts.items[block.account - 1]);
    int64_t size = (int64_t)block.size;
    account->allocations++;
    account->allocated_bytes += size;
    account->live.blocks++;
    account->live.bytes += size;
    ledger->bytes += size;
    ledger->peaks += ledger->bytes > ledger->peak_bytes;
    ledger->peak_bytes = MAX(ledger->peak_bytes, ledger->bytes);
    struct period *period = &ledger->periods[ledger->period];
    period->highest = MAX(period->highest, ledger->bytes);
    period->allocations++;
}

void ledger_remove(struct ledger *ledger, struct block block, enum fate fate)
{
    if (!block.account)
        return;
    struct account *account = catch_up(ledger, &ledger->accounts.items[block.account - 1]);
    int64_t size = (int64_t)block.size;
    account->live.blocks--;
    account->live.bytes -= size;
    ledger->bytes -= size;
    account->frees += fate == FREED || fate == FREED_AT_ONCE;
    account->short_lived += fate == FREED_AT_ONCE;
    if (fate == LEAKED) {
        account->leaked.blocks++;
        account->leaked.bytes += size;
    }
}

void ledger_close(struct ledger *ledger, struct profile *profile, row_id run, double ns_per_tick)
{
    VEC_EACH (account, &ledger->accounts) {
        catch_up(ledger, account);
        PROFILE_ADD(profile, heap_sites, .thread = account->thread, .frame = account->frame,
                    .allocations = account->allocations,
                    .allocated_bytes = account->allocated_bytes, .frees = account->frees,
                    .short_lived = account->short_lived, .peak_blocks = account->at_peak.blocks,
                    .peak_bytes = account->at_peak.bytes, .unfreed_blocks = account->leaked.blocks,
                    .unfreed_bytes = account->leaked.bytes);
    }
    for (size_t index = 0; index <= ledger->period; index++)
        PROFILE_ADD(profile, heap_periods, .run = run,
                    .end_ns = llround(ldexp((double)index + 1, ledger->period_bits) * ns_per_tick),
                    .bytes = ledger->periods[index].highest,
                    .allocations = ledger->periods[index].allocations);
    VEC_FREE(&ledger->accounts);
}

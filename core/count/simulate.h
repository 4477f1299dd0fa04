// The counted run's side of the cache collector, and how `step` feeds the simulator.
// Each of these does nothing in a run without that collector.
#pragma once

#include "count/engine.h"

void simulate_start_thread(struct counted_thread *thread);
void simulate_finish_thread(struct counted_thread *thread);
void simulate_close_space(struct counted_space *space);

// Tells the simulator what holds for the records to come, from a stopped thread.
void simulate_refresh(struct counted_thread *thread);

// The thread is about to run one instruction, from `stepped_from`.
void simulate_before_step(struct counted_thread *thread);
// It has done so, or one turn of it.
void simulate_after_step(struct counted_thread *thread);
// It has got as far as `pc`, without the trap of a step.
void simulate_up_to(struct counted_thread *thread, remote_address pc);

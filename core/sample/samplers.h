// The two ways to sample a run.
#pragma once

#include "sample/recorder.h"
#include "sample/sample.h"

// Ends luacpi with advice if one of the further events cannot be sampled.
void perf_check_events(const struct sample_options *options);

void perf_sample(const struct launch *launch, const struct sample_options *options,
                 struct recorder *recorder, struct outcome *outcome);
void ptrace_sample(const struct launch *launch, const struct sample_options *options,
                   struct recorder *recorder, struct outcome *outcome);

// The samplers, for whoever runs the event loop.
struct collector_hooks *perf_sampler_open(const struct sample_options *options,
                                          struct recorder *recorder);
void perf_sampler_close(struct collector_hooks *hooks);
struct collector_hooks *ptrace_sampler_open(int frequency, struct recorder *recorder);
void ptrace_sampler_close(struct collector_hooks *hooks);

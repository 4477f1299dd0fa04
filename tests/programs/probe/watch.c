// usage: watch hook|redirect|wrap NAME PROGRAM [ARG]...
// Probes the functions with that name, and prints what it saw.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "probe/probe.h"
#include "watch.h"

static struct probe_client client;
static const char *way, *name;
static struct seen total;
static uint64_t functions, stubs, abandoned, asked, open_calls, deepest;

static void on_hit(struct hook *hook, struct thread *thread)
{
    total.calls++;
    total.arguments += probe_frame(thread).arguments[0];
    deepest = ++open_calls > deepest ? open_calls : deepest;
    probe_await_return(thread, hook, NULL);
}

static void on_left(struct hook *hook, struct thread *thread, void *call, bool returned)
{
    (void)hook, (void)call;
    open_calls--;
    abandoned += !returned;
    total.results += returned ? probe_frame(thread).result : 0;
}

static void on_load(void *context, struct thread *thread, const struct image *image)
{
    static struct hook hook = {.hit = on_hit, .left = on_left};
    (void)context;
    function_list found = {0};
    functions_named(&found, image->module, name);
    VEC_EACH (function, &found) {
        remote_address address = image->bias + function->address;
        functions++;
        if (strcmp(way, "wrap") == 0
                ? probe_wrap(&client, thread, address, count_call, count_result, 0)
                : probe_redirect(&client, thread, address, stop_at_odd, 0, &hook))
            stubs++;
        else
            CHECK(probe_add_function(thread, image, function, &hook));
    }
    function_list_free(&found);
}

static void on_event(void *context, const struct event *event)
{
    (void)context;
    const struct seen *seen =
        event->kind == EVENT_GONE ? probe_memory(&client, event->thread) : NULL;
    if (!seen)
        return;
    total.calls += seen->calls;
    total.arguments += seen->arguments;
    total.results += seen->results;
}

static void on_ask(void *context, struct thread *thread)
{
    (void)context, (void)thread;
    asked++;
}

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    way = argv[1], name = argv[2];
    launch_prepare();
    struct profile *profile = profile_new();
    struct modules *modules = modules_new(profile);
    client = (struct probe_client){.loaded = on_load,
                                   .event = on_event,
                                   .asked = on_ask,
                                   .memory_size = strcmp(way, "hook") ? sizeof(struct seen) : 0,
                                   .wraps = true};
    struct probes *probes = probes_new(modules);
    probes_add_client(probes, &client);
    struct outcome outcome;
    probes_run(probes, &(struct launch){.path = argv[3], .argv = argv + 3, .streams = {-1, -1, -1}},
               profile, PROFILE_ADD(profile, runs, .source = 0), &outcome);
#define SHOW(name, value) printf(name "=%" PRIu64 "\n", value)
    SHOW("functions", functions), SHOW("stubs", stubs), SHOW("calls", total.calls);
    SHOW("arguments", total.arguments), SHOW("results", total.results);
    SHOW("abandoned", abandoned), SHOW("deepest", deepest), SHOW("asked", asked);
    modules_free(modules);
    profile_free(profile);
    return outcome.exit_status;
}

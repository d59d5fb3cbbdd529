// Streams and events. Nothing runs until something waits for it, and then other streams advance at
// random too, so a missing wait shows as work done too late or too early.
#include "machine.h"

struct sim_event {
    int device;
    std::shared_ptr<marker> latest;
};

// The handles 1 and 2 are the current device's default streams, which the engine only waits on.
static sim_stream *resolve(sim_stream *stream) {
    static std::map<int, sim_stream *> defaults;
    if (uintptr_t(stream) > 2)
        return stream;
    sim_stream *&found = defaults[current_device()];
    if (!found)
        the_machine().streams.push_back(found = new sim_stream{current_device(), {}});
    return found;
}

static bool is_ready(const sim_stream *stream) {
    return !stream->queue.empty() &&
           (!stream->queue.front().needs || stream->queue.front().needs->is_reached);
}

static void run_next(sim_stream *stream) {
    const sim_stream::operation operation = std::move(stream->queue.front());
    stream->queue.pop_front();
    operation.run();
}

// Does one thing that brings `stream` nearer to its end, and perhaps one that does not.
static void advance(sim_stream *stream) {
    machine &m = the_machine();
    sim_stream *other = m.streams[m.random() % m.streams.size()];
    while (other != stream && is_ready(other) && m.random() % 4)
        run_next(other);
    while (!is_ready(stream))
        stream = stream->queue.front().needs->stream;
    run_next(stream);
}

static void drain(sim_stream *stream) {
    while (!stream->queue.empty())
        advance(stream);
}

void drain_device(int device) {
    for (sim_stream *stream : the_machine().streams)
        if (stream->device == device)
            drain(stream);
}

cudaError_t enqueue(sim_stream *stream, std::function<void()> run) {
    if (stream->device != current_device())
        return cudaErrorInvalidResourceHandle;
    stream->queue.push_back({std::move(run), nullptr});
    if (stream->queue.size() > 1024) // a real queue is not endless either
        advance(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    SIM_CALL;
    m.streams.push_back(*stream = new sim_stream{current_device(), {}});
    m.counters["streams"]++;
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    SIM_CALL;
    return stream->queue.empty() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    SIM_CALL;
    note_wait();
    drain(stream);
    return m.sticky;
}

cudaError_t cudaDeviceSynchronize() {
    SIM_CALL;
    note_wait();
    m.counters["device_waits"]++;
    drain_device(current_device());
    return m.sticky;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    SIM_CALL;
    stream = resolve(stream);
    if (const cudaError_t error = enqueue(stream, [] {}))
        return error;
    stream->queue.back().needs = event->latest;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    SIM_CALL;
    *event = new sim_event{current_device(), nullptr};
    m.counters["events"]++;
    return cudaSuccess;
}

// Destroys the event even when it reports an error, as there would be no other way to.
cudaError_t cudaEventDestroy(cudaEvent_t event) {
    machine &m = the_machine();
    const std::lock_guard<std::mutex> guard(m.lock);
    current_device(); // which opens device 0 if the thread has no context
    delete event;
    m.counters["events"]--;
    return begin_call(__func__);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    SIM_CALL;
    stream = resolve(stream);
    if (event->device != stream->device)
        return cudaErrorInvalidResourceHandle;
    const auto point = event->latest = std::make_shared<marker>(marker{stream});
    return enqueue(stream, [point] { point->is_reached = true; });
}

static bool is_pending(const sim_event *event) {
    return event->latest && !event->latest->is_reached;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    SIM_CALL;
    while (is_pending(event) && m.random() % 8)
        advance(event->latest->stream);
    return m.sticky ? m.sticky : is_pending(event) ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    SIM_CALL;
    note_wait();
    while (is_pending(event))
        advance(event->latest->stream);
    return m.sticky;
}

// The simulator has no timings to give.
cudaError_t cudaEventElapsedTime(float *, cudaEvent_t, cudaEvent_t) {
    return cudaErrorNotSupported;
}

// The operations that a device has queued but not run.
SIM_EXPORT long sim_pending(int device) {
    const std::lock_guard<std::mutex> guard(the_machine().lock);
    long count = 0;
    for (const sim_stream *stream : the_machine().streams)
        count += stream->device == device ? long(stream->queue.size()) : 0;
    return count;
}

// Runs one device's work to its end, and only as much of the others' as that needs.
SIM_EXPORT void sim_finish_alone(int device) {
    const std::lock_guard<std::mutex> guard(the_machine().lock);
    for (sim_stream *stream : the_machine().streams) {
        while (stream->device == device && !stream->queue.empty()) {
            sim_stream *next = stream;
            while (!is_ready(next))
                next = next->queue.front().needs->stream;
            run_next(next);
        }
    }
}

#pragma once

// Parallel loops, cancellation and progress reports. The free functions use the calling thread's
// current Job. Without one, loops are serial and nothing is cancelled.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>

namespace fcr {

class BufferPool;

// The stage that a job is in, and how many of its work units are done.
struct Progress {
  const char* label = nullptr;
  std::ptrdiff_t done = 0;
  std::ptrdiff_t total = 0;  // 0 if unknown
};

// The thread pool, buffer pool and cancellation callback of one call into the core. During its
// lifetime it is the current Job of the thread that constructed it, and of its workers. The
// destructor joins the workers, so the process can fork safely between calls.
class Job {
 public:
  using PollCallback = std::function<void(const Progress&)>;
  struct State;

  // `poll` runs on the constructing thread about every 25 ms, and throws to cancel the job.
  Job(int thread_count, PollCallback poll);
  ~Job();

 private:
  std::unique_ptr<State> state_;
};

// Calls body(0), ..., body(count - 1), and rethrows the first exception. Of nested loops, only the
// outermost one with count > 1 runs in parallel.
void parallel_for(std::ptrdiff_t count, const std::function<void(std::ptrdiff_t)>& body);

// Splits [0, count) into chunks of `chunk_size`, and calls body(begin, end) for each in parallel.
template <class Body>
void parallel_for_chunks(std::ptrdiff_t count, std::ptrdiff_t chunk_size, const Body& body) {
  if (count <= chunk_size) {
    body(0, count);
    return;
  }
  const std::ptrdiff_t chunk_count = (count + chunk_size - 1) / chunk_size;
  parallel_for(chunk_count, [&](std::ptrdiff_t chunk) {
    body(chunk * chunk_size, std::min(count, (chunk + 1) * chunk_size));
  });
}

// The number of threads that parallel_for would use at this point. Results must not depend on it.
int get_available_thread_count();

// Sets the argument of the next poll. Has no effect inside a parallel loop.
void report_progress(const Progress& progress);

// Throws if the job is cancelled, or another iteration of the enclosing parallel loop has thrown.
// It takes about 30 ns, so any long loop should call it once per iteration.
void check_cancelled();

// Returns null outside a Job.
BufferPool* get_buffer_pool();

}  // namespace fcr

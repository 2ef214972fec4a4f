#include "runtime/job.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include "runtime/buffer_pool.hpp"
#include "runtime/thread_pool.hpp"

namespace fcr {
namespace {

thread_local Job::State* current_job = nullptr;

}  // namespace

struct Job::State {
  using Clock = std::chrono::steady_clock;

  State(int thread_count, PollCallback poll_callback)
      : poll(std::move(poll_callback)),
        thread_pool(thread_count, [this] { current_job = this; }, [this] { poll_if_due(); }) {}

  void poll_if_due() {
    if (std::this_thread::get_id() != owner_thread || Clock::now() < next_poll_time) return;
    poll(progress);
    next_poll_time = Clock::now() + kPollInterval;
  }

  PollCallback poll;
  Progress progress;
  std::thread::id owner_thread = std::this_thread::get_id();
  Clock::time_point next_poll_time = Clock::now() + kPollInterval;
  // Jobs nest when `poll` runs a signal handler that calls into the core.
  State* enclosing_job = current_job;
  BufferPool buffer_pool;
  ThreadPool thread_pool;  // last, so that its workers are joined before the rest is destroyed
};

Job::Job(int thread_count, PollCallback poll)
    : state_(std::make_unique<State>(thread_count, std::move(poll))) {
  current_job = state_.get();
}

Job::~Job() { current_job = state_->enclosing_job; }

void parallel_for(std::ptrdiff_t count, const std::function<void(std::ptrdiff_t)>& body) {
  if (count > 1 && get_available_thread_count() > 1) {
    current_job->thread_pool.run_loop(count, body);
    return;
  }
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    if (i > 0) check_cancelled();
    body(i);
  }
}

int get_available_thread_count() {
  if (!current_job || current_job->thread_pool.is_loop_running()) return 1;
  return current_job->thread_pool.get_thread_count();
}

void report_progress(const Progress& progress) {
  if (current_job && !current_job->thread_pool.is_loop_running()) current_job->progress = progress;
}

void check_cancelled() {
  if (current_job) current_job->thread_pool.check_cancelled();
}

BufferPool* get_buffer_pool() { return current_job ? &current_job->buffer_pool : nullptr; }

}  // namespace fcr

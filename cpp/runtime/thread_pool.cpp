#include "runtime/thread_pool.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "runtime/pages.hpp"

namespace fcr {
namespace {

// Waking a blocked thread takes as long as a small matrix product, so threads spin before blocking.
constexpr std::chrono::microseconds kSpinTimeout{500};
// The memory that must be available to start a worker, for its stack and thread-local storage.
constexpr std::size_t kWorkerMemoryBytes = 1 << 24;

// Unwinds an iteration after another has thrown. It never leaves run_loop.
struct LoopAborted {};

// Returns when `is_ready` is true, or after kSpinTimeout.
template <class Predicate>
void spin_until(const Predicate& is_ready) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTimeout;
  while (!is_ready() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

// Throws std::bad_alloc unless `byte_count` bytes can be mapped.
void check_available_memory(std::size_t byte_count) { const Pages pages(byte_count); }

}  // namespace

template <class Action>
void ThreadPool::capture_exception(const Action& action) {
  try {
    action();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!has_failed_.exchange(true)) first_exception_ = std::current_exception();
  }
}

template <class Update>
void ThreadPool::update_and_notify(const Update& update) {
  {
    const std::lock_guard lock(mutex_);
    update();
  }
  state_changed_.notify_all();
}

ThreadPool::ThreadPool(int thread_count, Callback initialize_worker, Callback poll)
    : thread_count_(thread_count),
      initialize_worker_(std::move(initialize_worker)),
      poll_(std::move(poll)) {}

ThreadPool::~ThreadPool() {
  update_and_notify([&] { is_shutting_down_ = true; });
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run_loop(std::ptrdiff_t count, const LoopBody& body) {
  while (std::ssize(workers_) + 1 < std::min<std::ptrdiff_t>(thread_count_, count)) start_worker();
  update_and_notify([&] {
    body_ = &body;
    iteration_count_ = count;
    next_iteration_ = 0;
    busy_worker_count_ = std::ssize(workers_);
    ++started_loop_count_;
  });
  run_iterations();
  wait_for_workers();
  body_ = nullptr;
  if (has_failed_.exchange(false)) std::rethrow_exception(std::exchange(first_exception_, nullptr));
}

void ThreadPool::check_cancelled() const {
  if (has_failed_) throw LoopAborted{};
  poll_();
}

// glibc allocates a thread's thread-local storage on first use, such as its first exception, and
// aborts the process if that fails. So a worker starts only if memory is available, and allocates
// that storage before this function returns.
void ThreadPool::start_worker() {
  check_available_memory(kWorkerMemoryBytes);
  try {
    workers_.emplace_back(&ThreadPool::run_worker, this, started_loop_count_.load());
  } catch (const std::system_error&) {
    // The system's thread limit is reached. Results do not depend on the thread count.
    thread_count_ = static_cast<int>(workers_.size()) + 1;
    return;
  }
  while (started_worker_count_ < std::ssize(workers_)) std::this_thread::yield();
}

void ThreadPool::run_worker(std::ptrdiff_t finished_loop_count) {
  initialize_worker_();
  // uncaught_exceptions() is 0, and allocates the thread's exception state. The function is
  // declared pure, so the call would be removed if its result were unused.
  started_worker_count_ += 1 + std::uncaught_exceptions();

  const auto should_wake = [&] {
    return started_loop_count_ > finished_loop_count || is_shutting_down_;
  };
  while (true) {
    spin_until(should_wake);
    {
      std::unique_lock lock(mutex_);
      state_changed_.wait(lock, should_wake);
    }
    if (is_shutting_down_) return;
    run_iterations();
    ++finished_loop_count;
    update_and_notify([&] { --busy_worker_count_; });
  }
}

void ThreadPool::run_iterations() {
  capture_exception([&] {
    for (std::ptrdiff_t i = next_iteration_++; i < iteration_count_; i = next_iteration_++) {
      check_cancelled();
      (*body_)(i);
    }
  });
}

// Keeps polling, so that a long iteration on a worker can be cancelled.
void ThreadPool::wait_for_workers() {
  const auto is_idle = [&] { return busy_worker_count_ == 0; };
  spin_until(is_idle);
  while (!is_idle()) {
    capture_exception([&] { check_cancelled(); });
    std::unique_lock lock(mutex_);
    state_changed_.wait_for(lock, kPollInterval, is_idle);
  }
}

}  // namespace fcr

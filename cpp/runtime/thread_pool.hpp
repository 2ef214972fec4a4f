#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fcr {

// How often a running job polls for cancellation.
inline constexpr std::chrono::milliseconds kPollInterval{25};

// Runs one parallel loop at a time, on the calling thread and on workers that start on demand.
// Other directories use it through Job and parallel_for.
class ThreadPool {
 public:
  using Callback = std::function<void()>;
  using LoopBody = std::function<void(std::ptrdiff_t)>;

  // `thread_count` includes the calling thread. Each worker calls `initialize_worker` when it
  // starts. Any thread may call `poll`, which throws to cancel the loop.
  ThreadPool(int thread_count, Callback initialize_worker, Callback poll);
  ~ThreadPool();

  int get_thread_count() const { return thread_count_; }
  bool is_loop_running() const { return body_ != nullptr; }

  // Calls body(0), ..., body(count - 1). After an exception no further iteration starts, and the
  // first exception is rethrown once all threads are idle. Not reentrant.
  void run_loop(std::ptrdiff_t count, const LoopBody& body);

  // Throws if an iteration of the running loop has thrown, or if `poll` throws.
  void check_cancelled() const;

 private:
  void start_worker();
  void run_worker(std::ptrdiff_t finished_loop_count);
  void run_iterations();
  void wait_for_workers();

  // Calls `action`, and stores its exception if that is the first of the loop.
  template <class Action>
  void capture_exception(const Action& action);
  // Calls `update` under the lock, and then wakes all waiting threads.
  template <class Update>
  void update_and_notify(const Update& update);

  int thread_count_;
  Callback initialize_worker_;
  Callback poll_;

  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable state_changed_;
  std::atomic<std::ptrdiff_t> started_worker_count_ = 0;
  std::atomic<std::ptrdiff_t> started_loop_count_ = 0;
  std::atomic<bool> is_shutting_down_ = false;

  // The running loop.
  const LoopBody* body_ = nullptr;
  std::ptrdiff_t iteration_count_ = 0;
  std::atomic<std::ptrdiff_t> next_iteration_ = 0;
  std::atomic<std::ptrdiff_t> busy_worker_count_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr first_exception_;
};

}  // namespace fcr

// Tests Job, and the ThreadPool behind it, through the functions that other directories call.

#include "runtime/job.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace fcr::tests {
namespace {

constexpr int kThreadCount = 16;

using CallCounts = std::vector<std::atomic<int>>;

struct Cancelled {};

void ignore_poll(const Progress&) {}

void cancel_on_poll(const Progress&) { throw Cancelled{}; }

bool is_each_called_once(const CallCounts& call_counts) {
  return std::ranges::all_of(call_counts, [](int count) { return count == 1; });
}

void check_loop_covers_range(std::ptrdiff_t count) {
  CallCounts call_counts(count);
  parallel_for(count, [&](std::ptrdiff_t i) { ++call_counts.at(i); });
  CHECK(is_each_called_once(call_counts));
}

// Calls check_cancelled until it throws. Returns after a timeout, so that a test cannot hang.
void wait_for_cancellation() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (std::chrono::steady_clock::now() < deadline) {
    check_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// Calls body(i) once on each thread of the current Job, which must have kThreadCount threads.
void run_on_each_thread(const std::function<void(std::ptrdiff_t)>& body) {
  std::latch all_started(kThreadCount);
  parallel_for(kThreadCount, [&](std::ptrdiff_t i) {
    all_started.arrive_and_wait();
    body(i);
  });
}

TEST_CASE("parallel_for runs serially without a Job") {
  std::vector<std::ptrdiff_t> indices;
  parallel_for(4, [&](std::ptrdiff_t i) { indices.push_back(i); });
  CHECK(indices == std::vector<std::ptrdiff_t>{0, 1, 2, 3});
  CHECK(get_available_thread_count() == 1);
  CHECK(get_buffer_pool() == nullptr);
  CHECK_NOTHROW(check_cancelled());
}

TEST_CASE("parallel_for calls each index exactly once") {
  const Job job(kThreadCount, ignore_poll);
  // The pool starts further workers as the counts increase, and has idle ones as they decrease.
  for (const std::ptrdiff_t count : {0, 1, 2, 5, 16, 17, 10000, 3, 2}) {
    CAPTURE(count);
    check_loop_covers_range(count);
  }
}

TEST_CASE("parallel_for uses every thread of the Job") {
  const Job job(kThreadCount, ignore_poll);
  REQUIRE(get_available_thread_count() == kThreadCount);
  std::vector<std::thread::id> thread_ids(kThreadCount);
  run_on_each_thread([&](std::ptrdiff_t i) { thread_ids[i] = std::this_thread::get_id(); });
  const std::set distinct_ids(thread_ids.begin(), thread_ids.end());
  CHECK(distinct_ids.size() == kThreadCount);
  CHECK(distinct_ids.contains(std::this_thread::get_id()));
}

TEST_CASE("parallel_for_chunks partitions the range") {
  constexpr std::ptrdiff_t kChunkSize = 7;
  const Job job(kThreadCount, ignore_poll);
  for (const std::ptrdiff_t count : {0, 6, 7, 8, 700, 703}) {
    CAPTURE(count);
    CallCounts call_counts(count);
    parallel_for_chunks(count, kChunkSize, [&](std::ptrdiff_t begin, std::ptrdiff_t end) {
      CHECK(begin % kChunkSize == 0);
      CHECK(end - begin <= kChunkSize);
      for (std::ptrdiff_t i = begin; i < end; ++i) ++call_counts.at(i);
    });
    CHECK(is_each_called_once(call_counts));
  }
}

TEST_CASE("a nested loop runs on the thread of its outer iteration") {
  constexpr std::ptrdiff_t kOuterCount = 40;
  constexpr std::ptrdiff_t kInnerCount = 9;
  const Job job(kThreadCount, ignore_poll);
  CallCounts call_counts(kOuterCount * kInnerCount);
  parallel_for(kOuterCount, [&](std::ptrdiff_t outer) {
    const std::thread::id outer_thread = std::this_thread::get_id();
    CHECK(get_available_thread_count() == 1);
    parallel_for(kInnerCount, [&](std::ptrdiff_t inner) {
      CHECK((std::this_thread::get_id() == outer_thread));
      ++call_counts.at(outer * kInnerCount + inner);
    });
  });
  CHECK(is_each_called_once(call_counts));
}

TEST_CASE("an outer loop of one iteration leaves the threads to its inner loop") {
  const Job job(kThreadCount, ignore_poll);
  int inner_thread_count = 0;
  parallel_for(1, [&](std::ptrdiff_t) { inner_thread_count = get_available_thread_count(); });
  CHECK(inner_thread_count == kThreadCount);
}

TEST_CASE("an exception in a worker cancels the other iterations and leaves the pool reusable") {
  const Job job(kThreadCount, ignore_poll);
  const std::thread::id calling_thread = std::this_thread::get_id();
  for (const char* message : {"first failure", "second failure"}) {
    std::atomic<bool> has_thrown = false;
    std::atomic<int> completed_count = 0;
    const auto throw_in_one_worker = [&](std::ptrdiff_t) {
      const bool is_worker = std::this_thread::get_id() != calling_thread;
      if (is_worker && !has_thrown.exchange(true)) throw std::runtime_error(message);
      wait_for_cancellation();
      ++completed_count;
    };
    CHECK_THROWS_WITH_AS(run_on_each_thread(throw_in_one_worker), message, std::runtime_error);
    CHECK(completed_count == 0);
    check_loop_covers_range(1000);
  }
}

TEST_CASE("no iteration starts after every thread has thrown") {
  const Job job(kThreadCount, ignore_poll);
  std::atomic<int> started_count = 0;
  const auto throw_always = [&](std::ptrdiff_t) {
    ++started_count;
    throw std::runtime_error("failure");
  };
  CHECK_THROWS_AS(parallel_for(1000, throw_always), std::runtime_error);
  CHECK(started_count <= kThreadCount);
}

TEST_CASE("an exception from poll cancels a serial computation") {
  const Job job(1, cancel_on_poll);
  CHECK_THROWS_AS(wait_for_cancellation(), Cancelled);
}

TEST_CASE("poll cancels the workers while the calling thread waits for them") {
  const std::thread::id calling_thread = std::this_thread::get_id();
  std::atomic<bool> is_caller_done = false;
  std::atomic<int> completed_count = 0;
  const Job job(kThreadCount, [&](const Progress&) {
    CHECK((std::this_thread::get_id() == calling_thread));
    if (is_caller_done.exchange(false)) throw Cancelled{};
  });
  const auto block_workers = [&](std::ptrdiff_t) {
    if (std::this_thread::get_id() == calling_thread) {
      is_caller_done = true;
      return;
    }
    wait_for_cancellation();
    ++completed_count;
  };
  CHECK_THROWS_AS(run_on_each_thread(block_workers), Cancelled);
  CHECK(completed_count == 0);
  check_loop_covers_range(1000);
}

TEST_CASE("poll receives the last progress that was reported outside a parallel loop") {
  bool should_cancel = false;
  Progress polled;
  const Job job(kThreadCount, [&](const Progress& progress) {
    polled = progress;
    if (should_cancel) throw Cancelled{};
  });
  report_progress({"path", 3, 10});
  parallel_for(2, [](std::ptrdiff_t) { report_progress({"fold", 1, 2}); });
  should_cancel = true;
  REQUIRE_THROWS_AS(wait_for_cancellation(), Cancelled);
  CHECK(std::string(polled.label) == "path");
  CHECK(polled.done == 3);
  CHECK(polled.total == 10);
}

TEST_CASE("destroying a nested Job restores the enclosing one") {
  const Job outer_job(3, ignore_poll);
  const BufferPool* outer_pool = get_buffer_pool();
  {
    const Job inner_job(5, ignore_poll);
    CHECK(get_available_thread_count() == 5);
    CHECK(get_buffer_pool() != outer_pool);
    check_loop_covers_range(100);
  }
  CHECK(get_available_thread_count() == 3);
  CHECK(get_buffer_pool() == outer_pool);
}

TEST_CASE("workers share the buffer pool of their Job") {
  const Job job(kThreadCount, ignore_poll);
  const BufferPool* pool = get_buffer_pool();
  REQUIRE(pool != nullptr);
  run_on_each_thread([&](std::ptrdiff_t) { CHECK(get_buffer_pool() == pool); });
}

}  // namespace
}  // namespace fcr::tests

#include "base/pool.h"

#include "base/monotonic.h"

#include <pthread.h>
#include <sys/queue.h>

/* Tasks do not recurse deeply, and the default would count against a limit on address space. */
#define STACK_SIZE (1 * MIB)

struct task {
    void (*run)(void *argument);
    void *argument;
};

struct worker {
    struct pool *pool;
    TAILQ_ENTRY(worker) link;
    bool is_ready; /* It is in the pool's queue: it has a task, and none is running. */
    size_t given, done, depth;
    struct task tasks[]; /* A ring. */
};

struct pool {
    pthread_t owner;
    int64_t helped_ns;

    pthread_mutex_t lock; /* Guards what follows, and every worker. */
    pthread_cond_t has_work, has_changed;
    TAILQ_HEAD(, worker) ready;
    unsigned most_threads, idle_count, waiting_count;
    bool is_closing;
    VEC(pthread_t) threads;
};

/* How many tasks this thread is inside of. */
static _Thread_local unsigned nesting;

struct pool *pool_create(unsigned most_threads)
{
    struct pool *pool = NEW(struct pool);
    pool->owner = pthread_self();
    pool->most_threads = most_threads;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_changed, NULL);
    TAILQ_INIT(&pool->ready);
    return pool;
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    VEC_FOR_EACH (thread, &pool->threads)
        pthread_join(*thread, NULL);
    VEC_FREE(&pool->threads);
    pthread_cond_destroy(&pool->has_changed);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int64_t pool_helped_ns(const struct pool *pool)
{
    return pool->helped_ns;
}

static void run_task(struct pool *pool, struct task task)
{
    bool is_timed = !nesting++ && pool && pthread_equal(pthread_self(), pool->owner);
    int64_t start = is_timed ? thread_cpu_time() : 0;
    task.run(task.argument);
    if (is_timed)
        pool->helped_ns += thread_cpu_time() - start;
    nesting--;
}

void pool_help(struct pool *pool, void (*run)(void *argument), void *argument)
{
    run_task(pool, (struct task){run, argument});
}

/* The static functions below, but for `serve`, are called with the lock held. */

static void make_ready(struct worker *worker)
{
    worker->is_ready = true;
    TAILQ_INSERT_TAIL(&worker->pool->ready, worker, link);
}

static void call_for_help(struct pool *pool);

static void run_next_task(struct worker *worker)
{
    struct pool *pool = worker->pool;
    worker->is_ready = false;
    TAILQ_REMOVE(&pool->ready, worker, link);
    call_for_help(pool);
    struct task task = worker->tasks[worker->done % worker->depth];
    pthread_mutex_unlock(&pool->lock);
    run_task(pool, task);
    pthread_mutex_lock(&pool->lock);
    if (++worker->done < worker->given)
        make_ready(worker);
    if (pool->waiting_count)
        pthread_cond_broadcast(&pool->has_changed);
}

static void *serve(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        if (TAILQ_EMPTY(&pool->ready)) {
            pool->idle_count++;
            pthread_cond_wait(&pool->has_work, &pool->lock);
            pool->idle_count--;
        } else {
            run_next_task(TAILQ_FIRST(&pool->ready));
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void start_thread(struct pool *pool)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, serve, pool) == 0)
        VEC_PUSH(&pool->threads, thread);
    else
        pool->most_threads = (unsigned)pool->threads.count;
    pthread_attr_destroy(&attributes);
}

/* Finds a thread for the work that is ready, if one is free or may be started. */
static void call_for_help(struct pool *pool)
{
    if (TAILQ_EMPTY(&pool->ready))
        return;
    if (pool->idle_count)
        pthread_cond_signal(&pool->has_work);
    else if (pool->threads.count < pool->most_threads)
        start_thread(pool);
    else if (pool->waiting_count)
        pthread_cond_broadcast(&pool->has_changed);
}

/*
 * Runs tasks until the worker has at most `left`. A thread that is inside a task runs only this worker's tasks: another
 * worker's might wait for the task that the thread is inside, and deadlock.
 */
static void work_until(struct worker *worker, size_t left)
{
    struct pool *pool = worker->pool;
    while (worker->given - worker->done > left) {
        struct worker *next = worker->is_ready ? worker : nesting ? NULL : TAILQ_FIRST(&pool->ready);
        if (next) {
            run_next_task(next);
            if (next->is_ready && (next != worker || worker->given - worker->done <= left))
                call_for_help(pool);
        } else {
            pool->waiting_count++;
            pthread_cond_wait(&pool->has_changed, &pool->lock);
            pool->waiting_count--;
        }
    }
}

struct worker *worker_create(struct pool *pool, size_t depth)
{
    struct worker *worker = xcalloc(1, sizeof *worker + depth * sizeof *worker->tasks);
    worker->pool = pool;
    worker->depth = depth;
    return worker;
}

void worker_give(struct worker *worker, void (*run)(void *argument), void *argument)
{
    struct pool *pool = worker->pool;
    if (!pool) {
        run(argument);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    work_until(worker, worker->depth - 1);
    worker->tasks[worker->given % worker->depth] = (struct task){run, argument};
    if (worker->given++ == worker->done) {
        make_ready(worker);
        call_for_help(pool);
    }
    if (!pool->threads.count)
        work_until(worker, 0);
    pthread_mutex_unlock(&pool->lock);
}

void worker_wait_until(struct worker *worker, size_t left)
{
    if (!worker->pool)
        return;
    pthread_mutex_lock(&worker->pool->lock);
    work_until(worker, left);
    pthread_mutex_unlock(&worker->pool->lock);
}

void worker_wait(struct worker *worker)
{
    worker_wait_until(worker, 0);
}

void worker_destroy(struct worker *worker)
{
    if (worker)
        worker_wait(worker);
    free(worker);
}

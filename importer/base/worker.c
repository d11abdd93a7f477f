#include "base/worker.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* Tasks do not recurse deeply, and the default would count against a limit on address space. */
#define STACK_SIZE (1 * MIB)

struct task {
    void (*run)(void *argument);
    void *argument;
};

struct worker {
    bool may_start, is_started;
    sem_t *spare_jobs;
    pthread_t thread;
    pthread_mutex_t lock; /* Guards what follows. */
    pthread_cond_t changed;
    bool is_closing;
    size_t given, done, depth;
    struct task tasks[]; /* A ring. */
};

struct worker *worker_create(const struct workspace *workspace, size_t depth)
{
    struct worker *worker = xcalloc(1, sizeof *worker + depth * sizeof *worker->tasks);
    worker->may_start = workspace->jobs > 1;
    worker->spare_jobs = workspace->spare_jobs;
    worker->depth = depth;
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    return worker;
}

static void run_in_turn(sem_t *spare_jobs, struct task task)
{
    if (spare_jobs)
        TEMP_FAILURE_RETRY(sem_wait(spare_jobs));
    task.run(task.argument);
    if (spare_jobs)
        sem_post(spare_jobs);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    pthread_mutex_lock(&worker->lock);
    while (worker->done < worker->given || !worker->is_closing) {
        if (worker->done == worker->given) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        struct task task = worker->tasks[worker->done % worker->depth];
        pthread_mutex_unlock(&worker->lock);
        run_in_turn(worker->spare_jobs, task);
        pthread_mutex_lock(&worker->lock);
        worker->done++;
        pthread_cond_signal(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

static void start(struct worker *worker)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    worker->is_started = pthread_create(&worker->thread, &attributes, work, worker) == 0;
    worker->may_start = false;
    pthread_attr_destroy(&attributes);
}

void worker_give(struct worker *worker, void (*run)(void *argument), void *argument)
{
    if (worker->may_start)
        start(worker);
    if (!worker->is_started) {
        run(argument);
        return;
    }
    pthread_mutex_lock(&worker->lock);
    while (worker->given - worker->done == worker->depth)
        pthread_cond_wait(&worker->changed, &worker->lock);
    worker->tasks[worker->given++ % worker->depth] = (struct task){run, argument};
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->changed);
}

void worker_wait(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->done < worker->given)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
}

void worker_destroy(struct worker *worker)
{
    if (!worker)
        return;
    if (worker->is_started) {
        pthread_mutex_lock(&worker->lock);
        worker->is_closing = true;
        pthread_mutex_unlock(&worker->lock);
        pthread_cond_signal(&worker->changed);
        pthread_join(worker->thread, NULL);
    }
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

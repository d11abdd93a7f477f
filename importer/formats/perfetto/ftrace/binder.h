/* Android's calls between processes: a slice on the caller, one on the thread that serves it, and a flow between. */
#pragma once

struct binder *binder_create(void);
void binder_destroy(struct binder *binder);

#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

/* The library's function of that name, with its own type. */
#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

struct debuginfod {
    void *library; /* Never unloaded, because libcurl does not expect to be. */
    debuginfod_client *client;
};

struct error *debuginfod_open(struct debuginfod **debuginfod)
{
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!servers || !*servers)
        return error_new("%s names no server", DEBUGINFOD_URLS_ENV_VAR);
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        return error_new("%s", dlerror());
    debuginfod_client *client = FUNCTION(library, debuginfod_begin)();
    if (!client)
        return error_new("%s could not start", LIBRARY);

    *debuginfod = NEW(struct debuginfod);
    **debuginfod = (struct debuginfod){library, client};
    return NULL;
}

void debuginfod_close(struct debuginfod *debuginfod)
{
    if (debuginfod)
        FUNCTION(debuginfod->library, debuginfod_end)(debuginfod->client);
    free(debuginfod);
}

char *debuginfod_fetch(struct debuginfod *debuginfod, struct str build_id, enum download what)
{
    __typeof__(debuginfod_find_executable) *find = what == DOWNLOAD_EXECUTABLE
                                                       ? FUNCTION(debuginfod->library, debuginfod_find_executable)
                                                       : FUNCTION(debuginfod->library, debuginfod_find_debuginfo);
    AUTO_FREE char *hex = str_dup(build_id);
    char *path = NULL;
    /* A length of 0 says that the id is text. */
    int fd = find(debuginfod->client, (const unsigned char *)hex, 0, &path);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

#include "system.h"

#include <signal.h>
#include <string.h>

void host_on_abort(void (*handler)(int))
{
    signal(SIGABRT, handler);
}

#ifdef _WIN32
#include <windows.h>

bool exports_find(const char *name, void *function)
{
    FARPROC address = GetProcAddress(GetModuleHandleA(NULL), name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

uint64_t host_time(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)((double)ticks.QuadPart / (double)rate.QuadPart * NANOSECONDS);
}

void host_sleep(int64_t nanoseconds)
{
    Sleep((DWORD)(nanoseconds / (NANOSECONDS / 1000)));
}

#else
#include <dlfcn.h>
#include <time.h>

bool exports_find(const char *name, void *function)
{
    void *address = dlsym(dlopen(NULL, RTLD_NOW), name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

uint64_t host_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

void host_sleep(int64_t nanoseconds)
{
    nanosleep(&(struct timespec){0, (long)nanoseconds}, NULL);
}
#endif

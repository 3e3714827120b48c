/* Local time. wasi-libc knows only UTC, so when TZ is set these ask Python's zoneinfo. */
#include "driver.h"

#include <time.h>

struct zone {
    int offset, daylight;
    const char *name;
};

/* Finds the zone in force at an instant or, if local, at a reading of the wall clock. */
static struct zone zone_at(time_t seconds, int local, int daylight) {
    struct zone zone = {0, 0, "UTC"};
    const char *setting = getenv("TZ");
    if (setting == NULL || setting[0] == '\0' || !Py_IsInitialized()) {
        return zone;
    }
    PyGILState_STATE lock = PyGILState_Ensure(); /* SQLite calls without it */
    PyObject *pending = PyErr_GetRaisedException();
    PyObject *found = belljar_call("_belljar.zones", "zone_at", "(yLii)", setting, (long long)seconds, local, daylight);
    if (found != NULL) {
        PyArg_ParseTuple(found, "ips", &zone.offset, &zone.daylight, &zone.name); /* the name is kept alive there */
        Py_DECREF(found);
    }
    PyErr_SetRaisedException(pending);
    PyGILState_Release(lock);
    return zone;
}

struct tm *localtime_r(const time_t *restrict instant, struct tm *restrict parts) {
    struct zone zone = zone_at(*instant, 0, -1);
    time_t shifted = *instant + zone.offset;
    if (gmtime_r(&shifted, parts) == NULL) {
        return NULL;
    }
    parts->tm_isdst = zone.daylight;
    parts->tm_gmtoff = zone.offset;
    parts->tm_zone = zone.name;
    return parts;
}

/* libc's own localtime calls this name, and would otherwise bring its localtime_r into the link. */
struct tm *__localtime_r(const time_t *restrict instant, struct tm *restrict parts) { return localtime_r(instant, parts); }

time_t mktime(struct tm *parts) {
    struct tm copy = *parts;
    errno = 0;
    time_t instant = timegm(&copy);
    if (errno != 0) {
        return -1;
    }
    instant -= zone_at(instant, 1, parts->tm_isdst).offset;
    return localtime_r(&instant, parts) == NULL ? -1 : instant;
}

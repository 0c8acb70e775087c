// Preloaded, this is a Ctrl-C just before a new file would get its name.
#include <signal.h>

int rename(const char* from, const char* to) { return from != to ? raise(SIGINT) : 0; }

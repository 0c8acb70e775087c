// Loads each argument with dlopen, and calls its `report` if it has one.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    void* library = dlopen(argv[index], RTLD_NOW);
    void (*report)(void) = library != NULL ? (void (*)(void))dlsym(library, "report") : NULL;
    if (library == NULL) printf("not loaded: %s\n", dlerror());
    if (report != NULL) report();
  }
}

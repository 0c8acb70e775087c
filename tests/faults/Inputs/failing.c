// A library to preload, which makes one of Heddle's requests for memory, a thread or a file fail.
//
// A place is a call site, with the two innermost frames of Heddle's that led there. All processes of a run share the
// table in the file that FAULT_TABLE names: it counts the calls at each place, and says which one is to fail.
// sweep.py has the same layout.
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum Resource { kMemory, kThreads, kDisk, kDescriptors };
enum { kPlaces = 4096, kFrames = 32 };

struct Place {
  _Atomic uint64_t key;
  _Atomic uint32_t calls;
  uint32_t resource;
  char text[240];
};

static struct Table {
  uint64_t key;
  uint32_t call;               // Counts from 1.
  uint32_t is_lasting;         // Whether all later requests for that resource fail too.
  _Atomic uint32_t exhausted;  // The resource plus 1, once the call has failed.
  uint32_t watched;            // A bit for each resource that can fail.
  struct Place places[kPlaces];
}* table;

static const char* heddle_prefix;
static __thread __attribute__((tls_model("initial-exec"))) bool is_deciding, was_cut_short;

__attribute__((constructor)) static void open_table(void) {
  void* frame;
  backtrace(&frame, 1);  // Loads the unwinder.
  heddle_prefix = getenv("FAULT_PREFIX");
  const int file = open(getenv("FAULT_TABLE"), O_RDWR);
  void* mapped = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) abort();
  close(file);
  table = mapped;
}

static bool starts_with(const char* text, const char* start) { return strncmp(text, start, strlen(start)) == 0; }

// False if the call is the program's own.
static bool describe_place(const char* function, char* text, size_t size) {
  void* frames[kFrames];
  const int count = backtrace(frames, kFrames);
  size_t length = snprintf(text, size, "%s", function);
  int shown = 0;
  int heddles = 0;
  for (int index = 0; index < count && heddles < 2; ++index) {
    struct dl_find_object object;
    if (_dl_find_object(frames[index], &object) != 0) break;
    if ((void*)&table >= object.dlfo_map_start && (void*)&table < object.dlfo_map_end) continue;
    const char* path = object.dlfo_link_map->l_name;
    if (*path == '\0') path = (const char*)getauxval(AT_EXECFN);
    const bool is_heddle = starts_with(path, heddle_prefix) && strstr(path + strlen(heddle_prefix), "tests/") == NULL;
    const bool is_system = starts_with(path, "/lib") || starts_with(path, "/usr/lib");
    if (!is_heddle && !is_system) break;
    if (is_heddle || shown == 0) {
      const size_t offset = (uintptr_t)frames[index] - 1 - object.dlfo_link_map->l_addr;
      length += snprintf(text + length, size - length, " %.50s+%#zx", basename(path), offset);
      ++shown;
    }
    heddles += is_heddle;
  }
  return heddles > 0;
}

static bool is_chosen(enum Resource resource, const char* text) {
  uint64_t key = 1;
  for (const char* letter = text; *letter != '\0'; ++letter) key = (key ^ (unsigned char)*letter) * 0x100000001b3;
  for (uint64_t probe = 0; probe < kPlaces; ++probe) {
    struct Place* place = &table->places[(key + probe) % kPlaces];
    uint64_t found = 0;
    if (atomic_compare_exchange_strong(&place->key, &found, key)) {
      place->resource = resource;
      snprintf(place->text, sizeof place->text, "%s", text);
    } else if (found != key) {
      continue;
    }
    if (++place->calls != table->call || key != table->key) return false;
    table->exhausted = resource + 1;
    return true;
  }
  abort();
}

// Sets errno if so.
static bool fails(enum Resource resource, const char* function) {
  if (table == NULL || is_deciding || (table->watched >> resource & 1) == 0) return false;
  const uint32_t exhausted = table->exhausted;
  if (exhausted != 0 && !(table->is_lasting && exhausted == resource + 1)) return false;
  const int saved_errno = errno;
  char text[sizeof table->places[0].text];
  is_deciding = true;
  const bool failing = describe_place(function, text, sizeof text) && (exhausted != 0 || is_chosen(resource, text));
  is_deciding = false;
  static const int kErrors[] = {ENOMEM, EAGAIN, ENOSPC, EMFILE};
  errno = failing ? kErrors[resource] : saved_errno;
  return failing;
}

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define FAILS(resource) fails(resource, __func__)
// Declares `rest`, with as many optional arguments as a function can have. Those that were not passed are not used.
#define READ_REST(last, Type, count)                                              \
  Type rest[count];                                                               \
  va_list list;                                                                   \
  va_start(list, last);                                                           \
  for (int index = 0; index < (count); ++index) rest[index] = va_arg(list, Type); \
  va_end(list)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's headers use reserved names.
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

void* malloc(size_t size) {
  // libstdc++ starts by taking a reserve for exceptions, without which a program cannot report anything.
  const bool is_reserve = size == 72704 || size == 73728;
  return !is_reserve && FAILS(kMemory) ? NULL : __libc_malloc(size);
}

void* calloc(size_t count, size_t size) { return FAILS(kMemory) ? NULL : __libc_calloc(count, size); }
void* realloc(void* block, size_t size) { return size != 0 && FAILS(kMemory) ? NULL : __libc_realloc(block, size); }
void* aligned_alloc(size_t alignment, size_t size) { return FAILS(kMemory) ? NULL : __libc_memalign(alignment, size); }

int posix_memalign(void** block, size_t alignment, size_t size) {
  void* memory = FAILS(kMemory) ? NULL : __libc_memalign(alignment, size);
  if (memory == NULL) return ENOMEM;
  *block = memory;
  return 0;
}

void* mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) {
  return FAILS(kMemory) ? MAP_FAILED : (void*)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

int mprotect(void* address, size_t size, int protection) {
  return FAILS(kMemory) ? -1 : (int)syscall(SYS_mprotect, address, size, protection);
}

void* mremap(void* address, size_t old_size, size_t size, int flags, ...) {
  READ_REST(flags, void*, 1);
  return FAILS(kMemory) ? MAP_FAILED : (void*)syscall(SYS_mremap, address, old_size, size, flags, rest[0]);
}

int mlock(const void* address, size_t size) { return FAILS(kMemory) ? -1 : NEXT(mlock)(address, size); }

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) {
  return FAILS(kThreads) ? EAGAIN : NEXT(pthread_create)(thread, attributes, body, argument);
}

int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) {
  return FAILS(kThreads) ? EAGAIN : NEXT(pthread_key_create)(key, destructor);
}

pid_t fork(void) { return FAILS(kThreads) ? -1 : NEXT(fork)(); }

#define SPAWN(name)                                                                                                 \
  int name(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* how, \
           char* const* arguments, char* const* environment) {                                                      \
    return FAILS(kThreads) ? EAGAIN : NEXT(name)(child, path, actions, how, arguments, environment);                \
  }
SPAWN(posix_spawn)
SPAWN(posix_spawnp)

#define OPEN(name)                                                                                                \
  int name(const char* path, int flags, ...) {                                                                    \
    READ_REST(flags, int, 1);                                                                                     \
    const bool creates = (flags & O_CREAT) != 0 && access(path, F_OK) != 0;                                       \
    return FAILS(creates ? kDisk : kDescriptors) ? -1 : (int)syscall(SYS_openat, AT_FDCWD, path, flags, rest[0]); \
  }
OPEN(open)
OPEN(open64)

FILE* fopen(const char* path, const char* mode) { return FAILS(kDescriptors) ? NULL : NEXT(fopen)(path, mode); }
FILE* fopen64(const char* path, const char* mode) { return FAILS(kDescriptors) ? NULL : NEXT(fopen64)(path, mode); }
int memfd_create(const char* name, unsigned flags) {
  return FAILS(kDescriptors) ? -1 : NEXT(memfd_create)(name, flags);
}

int fcntl(int file, int command, ...) {
  READ_REST(command, long, 1);
  return command == F_DUPFD_CLOEXEC && FAILS(kDescriptors) ? -1 : NEXT(fcntl)(file, command, rest[0]);
}

long syscall(long number, ...) {
  // Every futex comes this way, and some while another thread holds the loader's lock.
  static __typeof__(&syscall) next;
  if (next == NULL) next = NEXT(syscall);
  READ_REST(number, long, 6);
  if ((number == SYS_pidfd_open || number == SYS_userfaultfd) && FAILS(kDescriptors)) return -1;
  return next(number, rest[0], rest[1], rest[2], rest[3], rest[4], rest[5]);
}

int pipe(int ends[2]) { return FAILS(kDescriptors) ? -1 : NEXT(pipe)(ends); }
int pipe2(int ends[2], int flags) { return FAILS(kDescriptors) ? -1 : NEXT(pipe2)(ends, flags); }
int mkostemps(char* name, int suffix, int flags) { return FAILS(kDisk) ? -1 : NEXT(mkostemps)(name, suffix, flags); }
int mkostemp(char* name, int flags) { return FAILS(kDisk) ? -1 : NEXT(mkostemp)(name, flags); }
char* mkdtemp(char* name) { return FAILS(kDisk) ? NULL : NEXT(mkdtemp)(name); }
int mkdir(const char* path, mode_t mode) { return FAILS(kDisk) ? -1 : NEXT(mkdir)(path, mode); }
int rename(const char* from, const char* to) { return FAILS(kDisk) ? -1 : NEXT(rename)(from, to); }

// By how much a file would grow if it had to reach `end`. Standard streams and what is not on a disk always have room.
static off_t growth(int file, off_t end) {
  struct stat status;
  if (file <= STDERR_FILENO || fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  return end > status.st_size ? end - status.st_size : 0;
}

// As a disk that fills up does: it takes a part of the write, and then refuses the rest.
static ssize_t room_for(int file, size_t size, off_t offset, const char* function) {
  if (offset < 0) offset = lseek(file, 0, (fcntl(file, F_GETFL) & O_APPEND) != 0 ? SEEK_END : SEEK_CUR);
  const off_t more = growth(file, offset + (off_t)size);
  if (more == 0) return (ssize_t)size;
  const bool was_full = table != NULL && table->exhausted != 0;
  if (was_cut_short) {
    was_cut_short = false;
  } else if (!fails(kDisk, function)) {
    return (ssize_t)size;
  } else if (!was_full && more > 1 && (size_t)more <= size) {
    was_cut_short = true;
    return (ssize_t)size - more / 2;
  }
  errno = ENOSPC;
  return -1;
}

ssize_t write(int file, const void* bytes, size_t size) {
  const ssize_t room = room_for(file, size, -1, __func__);
  return room < 0 ? -1 : syscall(SYS_write, file, bytes, room);
}

ssize_t writev(int file, const struct iovec* pieces, int count) {
  if (file <= STDERR_FILENO) return syscall(SYS_writev, file, pieces, count);
  for (; count > 1 && pieces->iov_len == 0; --count) ++pieces;
  return write(file, pieces->iov_base, pieces->iov_len);
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  const ssize_t room = room_for(file, size, offset, __func__);
  return room < 0 ? -1 : syscall(SYS_pwrite64, file, bytes, room, offset);
}

ssize_t pwritev(int file, const struct iovec* pieces, int count, off_t offset) {
  size_t size = 0;
  for (int index = 0; index < count; ++index) size += pieces[index].iov_len;
  const ssize_t room = room_for(file, size, offset, __func__);
  was_cut_short = false;
  if (room < 0 || NEXT(pwritev)(file, pieces, count, offset) < 0) return -1;
  return (size_t)room == size || syscall(SYS_ftruncate, file, offset + room) == 0 ? room : -1;
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off_t offset) { return pwrite(file, bytes, size, offset); }

// stdio does not write through the functions above. So this sends the rest of the stream to a disk that is full.
static FILE* maybe_full(FILE* stream, const char* function) {
  if (fileno(stream) > STDERR_FILENO && fails(kDisk, function)) {
    const int full = (int)syscall(SYS_openat, AT_FDCWD, "/dev/full", O_WRONLY);
    dup2(full, fileno(stream));
    close(full);
  }
  return stream;
}

size_t fwrite(const void* items, size_t size, size_t count, FILE* stream) {
  return NEXT(fwrite)(items, size, count, maybe_full(stream, __func__));
}

int fprintf(FILE* stream, const char* format, ...) {
  va_list rest;
  va_start(rest, format);
  const int printed = vfprintf(maybe_full(stream, __func__), format, rest);
  va_end(rest);
  return printed;
}

int ftruncate(int file, off_t size) {
  return growth(file, size) > 0 && FAILS(kDisk) ? -1 : (int)syscall(SYS_ftruncate, file, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

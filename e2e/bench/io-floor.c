// What the kernel charges for one replica's work, with no broker in the way: receive a batch over
// loopback, checksum it, store it in one of 12 files, and send it on to one reader. Prints the
// relay's user and kernel seconds for each GiB.
//
//   io-floor MODE BATCH_BYTES DIRECTORY
//
//   append  append each batch, and send it with sendfile, as Apache Kafka does
//   tail    append each batch, and send it from memory
//   none    store nothing, and send from memory
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <nmmintrin.h>
#define CRC32C(sum, word) (uint32_t)_mm_crc32_u64(sum, word)
#elif defined(__aarch64__)
#include <arm_acle.h>
#define CRC32C(sum, word) __crc32cd(sum, word)
#else
#error "io-floor needs the CRC32C instruction of x86-64 or AArch64"
#endif

enum { FILES = 12, MAX_BATCH = 2 << 20, GIB = 1 << 30, TOTAL = GIB / 2 };
enum mode { APPEND, TAIL, NONE, MODES };
static const char *const MODE_NAMES[MODES] = {"append", "tail", "none"};

static char buffer[MAX_BATCH];

#define CHECK(ok)         \
  do {                    \
    if (!(ok)) {          \
      perror(#ok);        \
      exit(EXIT_FAILURE); \
    }                     \
  } while (0)

static double seconds_between(struct timeval start, struct timeval end) {
  return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_usec - start.tv_usec) / 1e6;
}

// Three independent streams, as CRC32C libraries run them.
static uint32_t checksum(size_t length) {
  uint32_t a = 0, b = 0, c = 0;
  uint64_t words[3];
  for (size_t at = 0; at + sizeof words <= length; at += sizeof words) {
    memcpy(words, buffer + at, sizeof words);
    a = CRC32C(a, words[0]);
    b = CRC32C(b, words[1]);
    c = CRC32C(c, words[2]);
  }
  return a ^ b ^ c;
}

// Forks a peer that writes `count` batches, or reads to the end when `count` is 0. Returns the link to it.
static int peer(size_t batch, size_t count) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
  CHECK(listener >= 0 && !bind(listener, (void *)&address, size) && !listen(listener, 1));
  CHECK(!getsockname(listener, (void *)&address, &size));
  pid_t child = fork();
  CHECK(child >= 0);
  if (child) {
    int accepted = accept(listener, NULL, NULL);
    CHECK(accepted >= 0 && !setsockopt(accepted, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) && !close(listener));
    return accepted;
  }
  int link = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(link >= 0 && !connect(link, (void *)&address, size));
  for (size_t sent = 0; sent < count; sent++) CHECK(write(link, buffer, batch) == (ssize_t)batch);
  while (!count && read(link, buffer, sizeof buffer) > 0) continue;
  _exit(EXIT_SUCCESS);
}

static void relay(enum mode mode, size_t batch, size_t count, const int files[FILES], int in, int out) {
  volatile uint32_t sum = 0;
  const ssize_t whole = (ssize_t)batch;
  for (size_t number = 0; number < count; number++) {
    int file = files[number % FILES];
    off_t end = (off_t)(number / FILES * batch);
    CHECK(recv(in, buffer, batch, MSG_WAITALL) == whole);
    sum = sum ^ checksum(batch);
    if (mode != NONE) CHECK(pwrite(file, buffer, batch, end) == whole);
    CHECK((mode == APPEND ? sendfile(out, file, &end, batch) : write(out, buffer, batch)) == whole);
  }
}

int main(int argc, char **argv) {
  enum mode mode = APPEND;
  while (argc == 4 && mode < MODES && strcmp(argv[1], MODE_NAMES[mode])) mode++;
  size_t batch = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
  if (mode == MODES || batch == 0 || batch > MAX_BATCH) {
    fprintf(stderr, "usage: io-floor append|tail|none BATCH_BYTES DIRECTORY, with 1 to %d bytes\n", MAX_BATCH);
    return 2;
  }
  size_t count = TOTAL / batch;
  int files[FILES];
  for (int index = 0; index < FILES; index++) CHECK((files[index] = open(argv[3], O_TMPFILE | O_RDWR, 0600)) >= 0);
  memset(buffer, 7, sizeof buffer);
  int in = peer(batch, count), out = peer(batch, 0);

  struct rusage start, end;
  CHECK(!getrusage(RUSAGE_SELF, &start));
  relay(mode, batch, count, files, in, out);
  CHECK(!getrusage(RUSAGE_SELF, &end));
  double gib = (double)(count * batch) / GIB;
  printf("%.3f %.3f\n", seconds_between(start.ru_utime, end.ru_utime) / gib,
         seconds_between(start.ru_stime, end.ru_stime) / gib);

  CHECK(!shutdown(out, SHUT_RDWR));
  while (wait(NULL) > 0) continue;
  return EXIT_SUCCESS;
}

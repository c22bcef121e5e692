// Calls the C library's string, number and memory functions on changing input, until it is killed.
#define _GNU_SOURCE
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static char first[8192], second[8192];
static wchar_t wide[512];
static volatile size_t sink;

static void strings(size_t length, char* a, char* b) {
  memset(a, 'a' + length % 7, length);
  a[length / 2] = 'Z';
  a[length] = 0;
  stpcpy(b, a);
  b[rand() % (length + 1)] ^= length % 3 ? 0 : ' ';
  b[length] = 0;
  sink += strlen(a) + strnlen(b, 40) + strcmp(a, b) + strncmp(a, b, 50) + strcasecmp(a, b) + memcmp(a, b, length);
  sink += strspn(a, "abc") + strcspn(b, "Zq") + !strstr(a, "aZa") + !memmem(a, length, "Zb", 2);
  sink += !strchr(a, 'Z') + !strrchr(b, 'a') + !memchr(a, 'Z', length) + !memrchr(b, 'Z', length);
  memmove(a + length % 5, a + 2, length);
  strncpy(b, a, length + 9);
  strcat(strcpy(b, "x"), "yz");
  wmemset(wide, L'w', length % 500)[length % 500] = 0;
  sink += wcslen(wide) + !wcschr(wide, L'x');
}

static void numbers(int seed) {
  char text[64];
  snprintf(text, sizeof text, "%g %d %x", seed / 8.0, seed, seed);
  sink += strtod(text, NULL) > 100 ? (size_t)floor(seed / 4.0) : (size_t)pow(2, seed % 9);
  for (double x = 0; x < seed % 5; x += 0.5) sink += (size_t)(x * 3);
}

int main(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static jmp_buf back;
  for (;;) {
    strings(rand() % (rand() % 16 ? 150 : 5000), first + rand() % 64, second + rand() % 64);
    if (rand() % 4) continue;
    numbers(rand() % 2000);
    pthread_mutex_lock(&lock);
    free(realloc(calloc(rand() % 300, 1), rand() % 900 + 1));
    pthread_mutex_unlock(&lock);
    if (!_setjmp(back)) _longjmp(back, 1);
  }
}

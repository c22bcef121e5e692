// Decodes images and draws a font's glyphs with stb: decode FILE... ROUNDS. It prints a checksum of the pixels.

#define STB_IMAGE_IMPLEMENTATION
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_truetype.h>
#include <stdio.h>
#include <stdlib.h>

enum { kMaxFile = 1 << 24, kPixelStride = 61, kGlyphs = 600 };

static unsigned char content[kMaxFile];

static unsigned sum_of(const unsigned char* pixels, int size) {
  unsigned sum = 0;
  for (int i = 0; i < size; i += kPixelStride) sum = (sum * 31) + pixels[i];
  return sum;
}

static unsigned draw_glyphs(const stbtt_fontinfo* font) {
  unsigned sum = 0;
  for (int letter = ' '; letter < kGlyphs; ++letter) {
    int width = 0;
    int height = 0;
    const float scale = stbtt_ScaleForPixelHeight(font, (float)(12 + (letter % 30)));
    unsigned char* pixels = stbtt_GetCodepointBitmap(font, 0, scale, letter, &width, &height, NULL, NULL);
    if (pixels != NULL) sum += sum_of(pixels, width * height);
    stbtt_FreeBitmap(pixels, NULL);
  }
  return sum;
}

static unsigned decode(int size) {
  stbtt_fontinfo font;
  if (stbtt_GetNumberOfFonts(content) == 1 && stbtt_InitFont(&font, content, 0)) return draw_glyphs(&font);
  int width = 0;
  int height = 0;
  int channels = 0;
  unsigned char* pixels = stbi_load_from_memory(content, size, &width, &height, &channels, 0);
  if (pixels == NULL) abort();
  const unsigned sum = sum_of(pixels, width * height * channels);
  stbi_image_free(pixels);
  return sum;
}

int main(int argc, char** argv) {
  unsigned sum = 0;
  for (int i = 1; i < argc - 1; ++i) {
    FILE* file = fopen(argv[i], "rb");
    if (file == NULL) return 2;
    const int size = (int)fread(content, 1, sizeof content, file);
    (void)fclose(file);
    for (long round = strtol(argv[argc - 1], NULL, 10); round > 0; --round) sum += decode(size);
  }
  printf("%u\n", sum);
  return 0;
}

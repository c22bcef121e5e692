// Paints a landscape of noise, as NAME.png and NAME.jpg: paint NAME SEED.

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_image_write.h>
#include <stb/stb_perlin.h>
#include <stdio.h>
#include <stdlib.h>

enum { kHeight = 480, kWidth = 640, kChannels = 3 };

static unsigned char pixels[kHeight][kWidth][kChannels];

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int seed = (int)strtol(argv[2], NULL, 10);
  const float grain = 1.0F / (float)(90 + (40 * seed));
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const float land = stb_perlin_fbm_noise3((float)x * grain, (float)y * grain, (float)seed + 0.5F, 2, 0.6F, 7);
      for (int channel = 0; channel < kChannels; ++channel) {
        const int shade = land < -0.1F ? (channel * 60) + (y / 8) : (int)(land * 110) + 120 - (channel * 25);
        pixels[y][x][channel] = (unsigned char)shade;
      }
    }
  }
  char png[FILENAME_MAX];
  char jpeg[FILENAME_MAX];
  (void)snprintf(png, sizeof png, "%s.png", argv[1]);
  (void)snprintf(jpeg, sizeof jpeg, "%s.jpg", argv[1]);
  return !stbi_write_png(png, kWidth, kHeight, kChannels, pixels, 0) ||
         !stbi_write_jpg(jpeg, kWidth, kHeight, kChannels, pixels, 80 + (5 * seed));
}

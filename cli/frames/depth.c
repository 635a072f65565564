#include "frames/depth.h"

#include "terminal.h"

enum { MOST_BITS_OF_A_CAMERA = 14 };

bool cli_note_if_dark(const char *name, fv_depth depth)
{
    if (depth.bits || !depth.largest || depth.largest >> MOST_BITS_OF_A_CAMERA) return false;
    int bits = 8;
    while (depth.largest >> bits) bits += 2;
    cli_note("%s has 16 bits a sample but none above %d, so it reads as dark. If its camera fills "
             "only the low %d bits, give --bits %d.",
             name, depth.largest, bits, bits);
    return true;
}

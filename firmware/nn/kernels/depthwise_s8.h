/* int8 depthwise convolution.
 *
 * One channel at a time is widened into a padded int16 plane, where neighbours in a row share a
 * word, so that SMLAD takes two taps at once. Every load is aligned: a window that starts at an
 * odd column takes its first tap alone.
 *
 * Weights are int8 [channel][row][column]. Each channel's become pairs of the taps k and k + 1.
 * Scratch takes the plane: two bytes for each padded pixel, with an even number in a row. If there
 * are more than NN_KEPT_TAPS pairs, it takes them too. */
#pragma once

#include "requantize.h"

NN_INLINE int nn_plane_height(const struct nn_window *w)
{
    return (w->out_h - 1) * w->stride_h + (w->size_h - 1) * w->dilation_h + 1;
}

NN_INLINE int nn_plane_width(const struct nn_window *w)
{
    return nn_round_up((w->out_w - 1) * w->stride_w + (w->size_w - 1) * w->dilation_w + 1, 2);
}

/* Copies one channel into the plane, and leaves the padding as it is. */
NN_INLINE void nn_load_plane(const struct nn_window *w, const int8_t *input, nn_half *plane)
{
    const int rows = nn_min(w->in_h, nn_plane_height(w) - w->pad_top);
    const int columns = nn_min(w->in_w, nn_plane_width(w) - w->pad_left);
    plane += w->pad_top * nn_plane_width(w) + w->pad_left;
    for (int y = nn_rolled(rows); y > 0;
         y--, input += w->in_w * w->in_c, plane += nn_plane_width(w)) {
        const int8_t *from = input;
        volatile nn_half *to = plane; /* or pairs are packed, which is slower */
        NN_OPAQUE(from);
        NN_OPAQUE(to);
        NN_UNROLL(8)
        for (int i = 0; i < columns / 6; i++, from += 6 * w->in_c, to += 6) {
            int values[6];
            NN_UNROLL(6)
            for (int x = 0; x < 6; x++)
                values[x] = from[x * w->in_c];
            NN_UNROLL(6)
            for (int x = 0; x < 6; x++)
                to[x] = (int16_t)values[x];
        }
        int values[6];
        NN_UNROLL(6)
        for (int x = 0; x < columns % 6; x++)
            values[x] = from[x * w->in_c];
        NN_UNROLL(6)
        for (int x = 0; x < columns % 6; x++)
            to[x] = (int16_t)values[x];
    }
}

NN_INLINE void nn_pair_taps(const struct nn_window *w, const int8_t *weights, nn_word *pairs)
{
    for (int row = nn_rolled(w->size_h); row > 0; row--, weights += w->size_w) {
        NN_UNROLL(16)
        for (int k = 0, low = weights[0]; k < nn_max(w->size_w - 1, 1); k++) {
            const int high = weights[nn_min(k + 1, w->size_w - 1)];
            *pairs++ = nn_pair(low, high);
            low = high;
        }
    }
}

/* Adds `length` taps, from column `start` of a row on. */
NN_INLINE uint32_t nn_add_taps(const struct nn_window *w, int length, const nn_word *row, int start,
                               const nn_word *taps, uint32_t sum)
{
    NN_UNROLL(9)
    for (int k = 0; k < length; k++) {
        const int x = start + k * w->dilation_w;
        const bool adjacent = w->dilation_w == 1, last = k > 0 && k == length - 1;
        if (adjacent && x % 2 && k > 0)
            continue; /* taken with the tap before */
        if (adjacent && x % 2 == 0 && k + 1 < length)
            sum = nn_add_products(sum, row[x / 2], taps[k]);
        else if (last && x % 2)
            sum = nn_add_high_by_high(sum, row[x / 2], taps[k - 1]);
        else if (last)
            sum = nn_add_low_by_high(sum, row[x / 2], taps[k - 1]);
        else if (x % 2)
            sum = nn_add_high_by_low(sum, row[x / 2], taps[k]);
        else
            sum = nn_add_low_by_low(sum, row[x / 2], taps[k]);
    }
    return sum;
}

/* A channel's constants are copied to the stack, where they need no pointer and no wait states. */
#define NN_KEPT_TAPS 72
#define NN_FEW_TAPS 48 /* past 255 bytes of frame, GCC 14 spends registers on addresses in it */
#define NN_LONGEST_RUN 6

#define NN_MOST_WORDS 6 /* of values, and of taps, that there are registers for */
#define NN_MOST_PAIRS 4

/* Adds a few taps of one row to `count` neighbours, which share their loads. The loads are volatile
 * to keep them together and in the loop: the compiler would hoist them, and run out of registers.
 */
NN_INLINE void nn_add_segment(const struct nn_window *w, int length, int count, const nn_word *row,
                              const nn_word *taps, uint32_t sums[NN_LONGEST_RUN])
{
    const int words = ((count - 1) * w->stride_w + (length - 1) * w->dilation_w) / 2 + 1;
    const int pairs = nn_max(length - 1, 1);
    nn_word x[NN_MOST_WORDS], k[NN_MOST_PAIRS];
    if (words <= NN_MOST_WORDS && pairs <= NN_MOST_PAIRS) {
        NN_UNROLL(NN_MOST_WORDS)
        for (int i = 0; i < words; i++)
            x[i] = ((const volatile nn_word *)row)[i];
        NN_UNROLL(NN_MOST_PAIRS)
        for (int i = 0; i < pairs; i++)
            k[i] = ((const volatile nn_word *)taps)[i];
        row = x;
        taps = k;
    } else {
        NN_OPAQUE(taps);
    }
    NN_UNROLL(NN_LONGEST_RUN)
    for (int i = 0; i < count; i++)
        sums[i] = nn_add_taps(w, length, row, i * w->stride_w, taps, sums[i]);
}

/* Computes `count` neighbours in a row. */
NN_INLINE void nn_depthwise_run(const struct nn_window *w, const struct nn_filters_s8 *f, int count,
                                const nn_word *plane, const nn_word *taps,
                                const volatile struct nn_channel *channel, int8_t *output)
{
    const int row_taps = nn_max(w->size_w - 1, 1), small = w->size_h * w->size_w <= 25;
    const int rows = small ? w->size_h : 1; /* that are unrolled */
    /* Taps at a time: an even number, and the last segment may have one more. */
    const int segment = w->stride_w == 1 ? NN_MOST_PAIRS : 2 * NN_MOST_PAIRS;
    const int last = (row_taps - 1) / segment * segment;
    const uint32_t bias = (uint32_t)channel->bias;
    uint32_t sums[NN_LONGEST_RUN];
    NN_UNROLL(NN_LONGEST_RUN)
    for (int i = 0; i < count; i++)
        sums[i] = bias;
    for (int part = nn_rolled(w->size_h / rows); part > 0; part--) {
        NN_UNROLL(25)
        for (int row = 0; row < rows; row++) {
            NN_UNROLL(8)
            for (int first = 0; first < last; first += segment)
                nn_add_segment(w, segment, count, plane + first / 2 * w->dilation_w, taps + first,
                               sums);
            nn_add_segment(w, w->size_w - last, count, plane + last / 2 * w->dilation_w,
                           taps + last, sums);
            plane += w->dilation_h * nn_plane_width(w) / 2;
            taps += row_taps;
        }
    }
    const int32_t multiplier = channel->multiplier, shift = channel->shift;
    NN_UNROLL(NN_LONGEST_RUN)
    for (int i = 0; i < count; i++)
        output[i * w->out_c] =
            nn_requantize((int32_t)sums[i], multiplier, shift, f->output_zero, f->rounding);
}

NN_INLINE void nn_depthwise_s8(const struct nn_window *w, const struct nn_filters_s8 *f,
                               const int8_t *input, int8_t *output, nn_word *scratch)
{
    const int copies = w->out_c / w->in_c, row_words = nn_plane_width(w) / 2;
    /* Outputs at a time: a whole row if registers allow, or an even number, which stays aligned. */
    const int run = w->out_w * w->stride_w <= NN_LONGEST_RUN ? w->out_w : 4;
    const int tap_count = w->size_h * nn_max(w->size_w - 1, 1), rest = w->out_w % run;
    const int plane_words = nn_plane_height(w) * row_words;
    if (nn_pads_rows(w) || nn_pads_columns(w))
        nn_fill(scratch, nn_pair(f->input_zero, f->input_zero), 4 * plane_words);

    /* In memory, to leave the registers to the inner loops. */
    volatile struct {
        const int8_t *input;
        int8_t *output;
        nn_word *plane;
        const int8_t *weights;
        const struct nn_channel *channels;
        int c;
    } at;
    at.input = input;
    at.output = output;
    at.plane = scratch;
    at.weights = (const int8_t *)f->weights;
    at.channels = f->channels;
    at.c = 0;

    while (at.c < w->out_c) {
        const int c = at.c++;
        if (c % copies == 0)
            nn_load_plane(w, at.input + c / copies, (nn_half *)at.plane);
        volatile struct nn_channel channel;
        const struct nn_channel stored = at.channels[c];
        channel.bias = stored.bias;
        channel.multiplier = stored.multiplier;
        channel.shift = stored.shift;
        nn_word few[NN_FEW_TAPS], many[NN_KEPT_TAPS]; /* only one of which is left in a layer */
        nn_word *const kept = tap_count <= NN_FEW_TAPS ? few : many;
        nn_word *const taps = tap_count <= NN_KEPT_TAPS ? kept : at.plane + plane_words;
        nn_pair_taps(w, at.weights + c * w->size_h * w->size_w, taps);
        const nn_word *from = at.plane;
        int8_t *to = at.output + c;
        for (int y = nn_rolled(w->out_h); y > 0; y--) {
            for (int i = nn_rolled(w->out_w / run); i > 0; i--) {
                nn_depthwise_run(w, f, run, from, taps, &channel, to);
                from += run * w->stride_w / 2;
                to += run * w->out_c;
                NN_OPAQUE(from);
                NN_OPAQUE(to);
            }
            if (rest)
                nn_depthwise_run(w, f, rest, from, taps, &channel, to);
            from += w->stride_h * row_words - w->out_w / run * (run * w->stride_w / 2);
            to += rest * w->out_c;
        }
    }
}

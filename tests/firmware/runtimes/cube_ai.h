/* A stand-in with Cube.AI's entry points and layouts. VERSION is 50, 70, 71 or 90. */
#include "kernels.h"

#define CONSTANT (1u << 30)
#ifdef QUANTISED
#define FORMAT 0x00840440u
#else
#define FORMAT (VERSION < 80 ? 0x01821040u : 0x00821040u)
#endif

typedef struct {
    uint32_t kind : 8, rank : 24;
    const uint32_t *lengths;
} shape;

typedef struct {
    uint32_t format, size;
    const void *data, *start;
} array;

typedef struct {
    const void *quantisation;
    uint32_t id;
    shape shape, stride;
    array *array;
} tensor;

typedef struct {
    uint16_t count, flags;
    tensor **tensors;
    void *info;
} tensor_list;

typedef struct {
    uint16_t count, flags;
    tensor_list *lists;
} chain;

typedef struct layer {
    uint32_t before[VERSION < 60 ? 2 : 3];
    void *network;
    struct layer *next;
    void (*forward)(struct layer *);
    const chain *tensors;
} layer;

typedef struct {
    uint32_t before[VERSION < 70 ? 18 : VERSION < 90 ? 11 : 12];
    chain ends;
    layer *first;
    uint32_t between[3], api_version;
} context;

#if VERSION < 71
typedef struct {
    uint32_t format;
    uint16_t batches, height, width;
    uint32_t channels;
    void *data, *meta;
} buffer;
#define HOLDS(b, n) ((b)->batches == 1 && (b)->channels == (n))
#else
typedef struct {
    uint32_t format;
    void *data, *meta;
    uint32_t flags, size;
    shape shape;
} buffer;
#define HOLDS(b, n) ((b)->size == (n) && (b)->shape.rank == 4 && (b)->shape.lengths[1] == (n))
#endif

#ifndef ACTIVATIONS
static value activations[INPUTS];
#define ACTIVATIONS activations
#endif

#define TENSOR(n, array) (&(tensor){.shape = {0, 4, (const uint32_t[]){1, n, 1, 1}}, {}, array})
#define LIST(...)                                                                                  \
    {                                                                                              \
        1, 0, (tensor *[])                                                                         \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static array input_array = {FORMAT, INPUTS}, output_array = {FORMAT, OUTPUTS};
#ifdef COMPRESSED
static array weights = {CONSTANT | 0x00d01040u, HIDDEN * INPUTS, packed.indices, packed.codebook};
#else
static array weights = {CONSTANT | FORMAT, HIDDEN * INPUTS, first_weights, first_weights};
#endif
static tensor_list ends[] = {LIST(TENSOR(INPUTS, &input_array)),
                             LIST(TENSOR(OUTPUTS, &output_array))};
#ifdef QUANTISED
typedef struct {
    uint16_t flags, count;
    const float *const *scales;
} quantisation;

#define SCALED(scale, array)                                                                       \
    (&(tensor){&(quantisation){1, 1, (const float *[]){(const float[]){scale}}}, 0, {}, {}, array})

static array biases = {CONSTANT | 0x00841040u, HIDDEN, first_biases, first_biases};
static tensor_list used[] = {
    {},
    LIST(SCALED(HIDDEN_SCALE, &output_array)),
    {2, 0, (tensor *[]){SCALED(WEIGHT_SCALE, &weights), TENSOR(HIDDEN, &biases)}},
    {},
};
#else
static tensor_list used[] = {{}, {}, LIST(TENSOR(HIDDEN * INPUTS, &weights)), {}};
#endif

static void forward(layer *self)
{
    infer(input_array.data, (value *)output_array.data);
}

static layer only = {.next = &only, .forward = forward, .tensors = &(chain){4, 0, used}};
static context network = {.ends = {2, 0, ends}, .first = &only};

int ai_net_init(context *self, const void *parameters)
{
    self->before[0] = 0xA1C00100;
    self->api_version = VERSION < 71 ? 0x01040000 : 0x01050000;
    only.network = self;
    if (VERSION > 70)
        input_array.data = ACTIVATIONS;
    return parameters != 0;
}

int ai_net_run(context *self, const buffer *input, buffer *output)
{
    if (!only.network || input->format != FORMAT)
        return 0;
    if (!HOLDS(input, INPUTS) || !HOLDS(output, OUTPUTS))
        return 0;
    input_array.data = input->data;
    output_array.data = output->data;
    only.forward(&only);
    return 1;
}

#ifndef NO_SET_UP
void set_up(void)
{
    ai_net_init(&network, "parameters");
}
#endif

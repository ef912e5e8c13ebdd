/* Logistic regression: is this 64x64 picture part of the cat? */
#include "logistic_regression.h"
#include "pictures.h"
#include "values.h"

#include <string.h>

enum { EPOCHS = 10, BATCH = 4 };

static const float rate = 0.01f;
static const bool centred = true; /* try false */

/* As floats, w and dw take 96 of the 128 KB of RAM; as doubles they would not fit. So what is
 * needed only after training shares its RAM with what is needed only for it. */
static float w[FEATURES], b;
static union {
    struct {
        float dw[FEATURES];
        uint8_t mean[FEATURES];
    };
    struct {
        uint8_t pictures[BATCH][PIXELS][3], x[FEATURES];
    };
} ram;

/* w . (x - mean) + b is w . x + (b - w . mean), so the pictures can stay as they are, in bytes. */
static float centred_bias(void)
{
    return b - logistic_z(w, 0, ram.mean, FEATURES);
}

/* All 12,288 weights would take 9 seconds on the UART. A wrong one changes its colour's sum, unless
 * it is small enough for rounding to hide. So the two that a loop most often misses are shown too.
 */
static void print_summary_of_w(void)
{
    float sums[3] = {0};
    for (int row = 0; row < 3 * SIDE; row++) {
        float of_row = 0; /* short sums round less than one long one */
        for (int column = 0; column < SIDE; column++)
            of_row += w[row * SIDE + column];
        sums[row / SIDE] += of_row;
    }
    print_vector("w sums", sums, 3);
    float ends[] = {w[0], w[FEATURES - 1]};
    print_vector("w ends", ends, 2);
}

static void train_one_epoch(void)
{
    float z[TRAINING], bias = centred_bias(), cost = 0, db = 0;
    memset(ram.dw, 0, sizeof ram.dw);
    for (int i = 0; i < TRAINING; i++) {
        z[i] = logistic_z(w, bias, training.x[i], FEATURES);
        cost += logistic_loss(z[i], training.y[i]) / TRAINING;
        float dz = (logistic_yhat(z[i]) - training.y[i]) / TRAINING;
        logistic_add_gradient(ram.dw, dz, training.x[i], FEATURES);
        db += dz;
    }
    /* Likewise, the sum of dz (x - mean) is that of dz x, less db mean. */
    logistic_add_gradient(ram.dw, -db, ram.mean, FEATURES);
    for (int i = 0; i < FEATURES; i++)
        w[i] -= rate * ram.dw[i];
    b -= rate * db;

    print_raw("z", z, TRAINING);
    print_value("cost", cost);
    print_summary_of_w();
    print_value("b", b);
}

static void score(const char *set, const float *z, const uint8_t *labels, uint32_t count)
{
    bool predictions[count];
    uint32_t right = 0;
    for (uint32_t i = 0; i < count; i++) {
        predictions[i] = z[i] > 0; /* that is, yhat > 0.5 */
        right += predictions[i] == labels[i];
    }
    print_text("set", set);
    print_raw("z", z, count);
    print_vector("labels", labels, count);
    print_vector("predictions", predictions, count);
    print_value("accuracy", (float)right / (float)count);
}

static void score_training_set(float bias)
{
    float z[TRAINING];
    for (int i = 0; i < TRAINING; i++)
        z[i] = logistic_z(w, bias, training.x[i], FEATURES);
    score("training", z, training.y, TRAINING);
}

static float z_of_picture(const uint8_t pixels[PIXELS][3], float bias)
{
    unroll_picture(PIXELS, pixels, ram.x);
    return logistic_z(w, bias, ram.x, FEATURES);
}

/* The test set is not on the chip: the host sends it, from from_host.npz. */
static void score_test_set(float bias)
{
    float z[TEST];
    uint8_t labels[TEST];
    if (!read_vector("test labels", labels, TEST))
        return;
    for (int first = 0; first < TEST; first += BATCH) {
        if (!read_matrix("test pictures", ram.pictures[0], BATCH * PIXELS, 3))
            return;
        for (int i = 0; i < BATCH; i++)
            z[first + i] = z_of_picture(ram.pictures[i], bias);
    }
    score("test", z, labels, TEST);
}

int main(void)
{
    /* At these z, yhat is exactly 0 or 1, and the textbook formula would take the log of 0. */
    float saturated[] = {logistic_loss(-200, true), logistic_loss(200, false),
                         logistic_loss(200, true)};
    print_vector("saturated losses", saturated, 3);

    print_value("centred", centred);
    if (centred)
        mean_example(TRAINING, FEATURES, training.x, ram.mean);
    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        print_value("epoch", epoch);
        train_one_epoch();
    }
    float bias = centred_bias();
    print_value("bias", bias);

    print_text("classes", CLASS_0 ", " CLASS_1);
    score_training_set(bias);
    score_test_set(bias);

    while (read_matrix("picture", ram.pictures[0], PIXELS, 3)) {
        float z = z_of_picture(ram.pictures[0], bias);
        print_value("z", z);
        print_value("yhat", logistic_yhat(z));
        print_text("verdict", z > 0 ? CLASS_1 : CLASS_0);
    }
}

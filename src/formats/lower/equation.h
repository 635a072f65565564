/* The equation of an Einstein summation. Axes are labelled from 0, in the order of an implicit
 * result: those of an ellipsis, then the capital letters, then the small ones. */
#ifndef FV_FORMATS_LOWER_EQUATION_H
#define FV_FORMATS_LOWER_EQUATION_H

#include "formats/lower/node.h"

typedef uint64_t fv_labels; /* a bit for each */

typedef struct fv_einsum_term {
    fv_id value;
    int32_t rank;
    int32_t labels[FV_MAX_RANK];
} fv_einsum_term;

fv_labels fv_labels_of(const fv_einsum_term *x);

/* False if there is no room. */
bool fv_term_append(fv_einsum_term *x, int32_t label);

/* Gives how many labels were added, or -1 if there is no room. */
int32_t fv_term_append_among(fv_einsum_term *to, const fv_einsum_term *from, fv_labels set);

/* Gives a term for each of the node's inputs. False unless the text fits their known ranks. */
bool fv_equation_read(const fv_file_node *node, fv_bytes text, fv_einsum_term *operands,
                      fv_einsum_term *result);

/* How many letters follow an ellipsis that starts both the first operand and the result, and is
 * nowhere else; otherwise 0. */
int32_t fv_equation_letters_after_batch(fv_bytes text);

#endif

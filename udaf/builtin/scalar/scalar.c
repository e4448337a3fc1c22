// The tables of the files in this folder. Where overloads cost the same, the earlier one is taken.
#include "udaf/builtin/scalar/scalar.h"

extern const function_set arithmetic_functions, comparison_functions, cast_functions,
    maths_functions, rounding_functions, bit_functions, letter_case_functions, text_slice_functions,
    text_building_functions, formatting_functions, encoding_functions, like_functions,
    regex_functions, time_part_functions, time_arithmetic_functions, time_conversion_functions,
    nested_functions, array_functions, table_functions, json_functions, url_functions,
    hash_functions;

const function_set *const scalar_function_sets[] = {
    &arithmetic_functions,
    &comparison_functions,
    &cast_functions,
    &maths_functions,
    &rounding_functions,
    &bit_functions,
    &letter_case_functions,
    &text_slice_functions,
    &text_building_functions,
    &formatting_functions,
    &encoding_functions,
    &like_functions,
    &regex_functions,
    &time_part_functions,
    &time_arithmetic_functions,
    &time_conversion_functions,
    &nested_functions,
    &array_functions,
    &json_functions,
    &url_functions,
    &hash_functions,
    &table_functions,
    NULL,
};

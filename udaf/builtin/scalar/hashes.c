// Digests of text, and Spark's two hashes of any values.
#include "udaf/builtin/builtins.h"
#include "udaf/builtin/scalar/kernel.h"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>
#include <zlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// ---- Digests ----

static rf_status append_hex(rf_bytes *out, const uint8_t *digest, size_t size) {
    char *end = bytes_extend(out, 2 * size);
    for (size_t i = 0; i < size; i++) {
        *end++ = "0123456789abcdef"[digest[i] >> 4];
        *end++ = "0123456789abcdef"[digest[i] & 15];
    }
    return RF_OK;
}

// `start` makes the context ready, and the digest is cut to `bits`.
#define DIGEST(name, context_type, algorithm, start, bits)                                         \
    static rf_status name(rf_text text, rf_bytes *out) {                                           \
        context_type context;                                                                      \
        uint8_t digest[algorithm##_DIGEST_LENGTH];                                                 \
        start(&context);                                                                           \
        algorithm##Update(&context, (const uint8_t *)text.data, text.length);                      \
        algorithm##Final(digest, &context);                                                        \
        return append_hex(out, digest, (bits) / 8);                                                \
    }

// Debian 12's libmd lacks SHA-224, which is SHA-256 from another first state (FIPS 180-4, 5.3.2).
static void start_sha224(SHA2_CTX *context) {
    static const uint32_t first_state[] = {0xc1059ed8, 0x367cd507, 0x3070dd17, 0xf70e5939,
                                           0xffc00b31, 0x68581511, 0x64f98fa7, 0xbefa4fa4};
    SHA256Init(context);
    memcpy(context->state.st32, first_state, sizeof first_state);
}

DIGEST(append_md5, MD5_CTX, MD5, MD5Init, 128)
DIGEST(append_sha1, SHA1_CTX, SHA1, SHA1Init, 160)
DIGEST(append_sha224, SHA2_CTX, SHA256, start_sha224, 224)
DIGEST(append_sha256, SHA2_CTX, SHA256, SHA256Init, 256)
DIGEST(append_sha384, SHA2_CTX, SHA384, SHA384Init, 384)
DIGEST(append_sha512, SHA2_CTX, SHA512, SHA512Init, 512)

PER_ROW_TEXT(md5) { return append_md5(rf_string(row, 0), out); }
PER_ROW_TEXT(sha1) { return append_sha1(rf_string(row, 0), out); }

PER_ROW_TEXT(sha2) {
    switch (rf_bigint(row, 1)) {
    case 224:
        return append_sha224(rf_string(row, 0), out);
    case 0:
    case 256:
        return append_sha256(rf_string(row, 0), out);
    case 384:
        return append_sha384(rf_string(row, 0), out);
    case 512:
        return append_sha512(rf_string(row, 0), out);
    default:
        return GIVES_NULL;
    }
}

PER_ROW_VALUE(checksum, int64_t,
              (int64_t)crc32_z(0, (const Bytef *)rf_string(row, 0).data, rf_string(row, 0).length))

// ---- hash and xxhash64: each value's bytes are hashed, with the hash so far as the seed ----

typedef uint64_t (*seeded_hash)(const void *data, size_t size, uint64_t seed);

static inline uint32_t rotate_left(uint32_t word, unsigned count) {
    return word << count | word >> (32 - count);
}

static inline uint32_t murmur_step(uint32_t hash, uint32_t word) {
    hash ^= rotate_left(word * 0xcc9e2d51, 15) * 0x1b873593;
    return rotate_left(hash, 13) * 5 + 0xe6546b64;
}

// No library has this one: Spark departs from MurmurHash3 by taking each last byte as a signed
// word.
static inline uint64_t spark_murmur(const void *data, size_t size, uint64_t seed) {
    uint32_t hash = (uint32_t)seed, word;
    size_t done = 0;
    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, (const char *)data + done, sizeof word);
        hash = murmur_step(hash, word);
    }
    for (; done < size; done++)
        hash = murmur_step(hash, (uint32_t)((const int8_t *)data)[done]);
    hash ^= (uint32_t)size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return (uint64_t)(int32_t)(hash ^ hash >> 16);
}

static inline uint64_t xxh64(const void *data, size_t size, uint64_t seed) {
    return XXH64(data, size, seed);
}

// As Java's BigInteger gives them: the highest byte first, and no more than hold the sign.
static uint64_t hash_wide_decimal(seeded_hash hash, rf_int128 number, uint64_t seed) {
    uint8_t bytes[sizeof number];
    size_t first = sizeof bytes;
    do {
        bytes[--first] = (uint8_t)number;
        number >>= 8;
    } while (number != (int8_t)bytes[first] >> 7);
    return hash(bytes + first, sizeof bytes - first, seed);
}

static uint64_t hash_items(seeded_hash hash, const rf_type *type, rf_items items, uint64_t seed);

ALWAYS_INLINE uint64_t hash_value(seeded_hash hash, const rf_type *type, rf_value value,
                                  uint64_t seed) {
    enum { DIGITS_IN_LONG = 18 };
    if (value.is_null)
        return seed;
    if (type_is_nested(type))
        return hash_items(hash, type, value.items, seed);
    if (type->kind == RF_STRING)
        return hash(value.text.data, value.text.length, seed);
    if (type->kind == RF_DECIMAL && type->precision > DIGITS_IN_LONG)
        return hash_wide_decimal(hash, value.decimal, seed);
    if (type->kind == RF_DOUBLE)
        value.real = double_canonical(value.real);
    int64_t whole = type->kind == RF_BOOLEAN ? value.boolean : value.bigint;
    int32_t half = (int32_t)whole;
    bool is_int = type->kind == RF_BOOLEAN || type->kind == RF_DATE || type->kind == RF_MONTHS ||
                  (type->kind == RF_BIGINT && type->precision > 0 && half == whole);
    return is_int ? hash(&half, sizeof half, seed) : hash(&whole, sizeof whole, seed);
}

static uint64_t hash_items(seeded_hash hash, const rf_type *type, rf_items items, uint64_t seed) {
    for (size_t i = 0; i < items.count; i++)
        seed = hash_value(hash, type_of_item(type, i), items.values[i], seed);
    return seed;
}

ALWAYS_INLINE rf_status hash_columns(seeded_hash hash, const rf_call *call,
                                     const rf_vector *arguments, size_t count, uint64_t *hashes) {
    enum { SPARK_SEED = 42 };
    for (size_t n = 0; n < call->argument_count; n++)
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_value(hash, call->argument_types[n], vector_get(&arguments[n], i),
                                   n ? hashes[i] : SPARK_SEED);
    return RF_OK;
}

KERNEL(murmur) { return hash_columns(spark_murmur, call, arguments, count, result->values); }
KERNEL(xxhash64) { return hash_columns(xxh64, call, arguments, count, result->values); }

bool is_hash_function(const rf_function *function) {
    return function->compute == murmur || function->compute == xxhash64;
}

#define INT_OR_BIGINT                                                                              \
    "As in Spark, an INT and a BIGINT hash differently. Whole numbers in text files are BIGINT, "  \
    "so cast a column that Spark holds as INT."

static const rf_function functions[] = {
    FUNCTION("md5", "text STRING", "STRING", md5, "The MD5 digest, in hexadecimal.",
             "md5('a') -> 0cc175b9c0f1b6a831c399e269772661"),
    FUNCTION("sha1", "text STRING", "STRING", sha1, "The SHA-1 digest, in hexadecimal.",
             "sha1('a') -> 86f7e437faa5a7fce15d1ddcb9eaeaea377667b8", .aliases = "sha"),
    FUNCTION("sha2", "text STRING, bits BIGINT", "STRING", sha2,
             "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal. 0 means 256, and any "
             "other length gives NULL.",
             "sha2('a', 224) -> abd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5"),
    FUNCTION("crc32", "text STRING", "BIGINT", checksum, "The CRC-32 checksum.",
             "crc32('a') -> 3904355907"),
    OVERLOAD("md5", "bytes BINARY", "STRING", md5),
    OVERLOAD("sha1", "bytes BINARY", "STRING", sha1),
    OVERLOAD("sha2", "bytes BINARY, bits BIGINT", "STRING", sha2),
    OVERLOAD("crc32", "bytes BINARY", "BIGINT", checksum),
    FUNCTION("hash", "values ANY...", "BIGINT", murmur,
             "Spark's 32-bit Murmur3 hash of the values. NULLs are passed over.",
             "hash('a') -> 1485273170", .details = INT_OR_BIGINT, .flags = RF_SEES_NULLS),
    FUNCTION("xxhash64", "values ANY...", "BIGINT", xxhash64,
             "Spark's 64-bit xxHash of the values. NULLs are passed over.",
             "xxhash64('a') -> -8582455328737087284", .details = INT_OR_BIGINT,
             .flags = RF_SEES_NULLS),
};
FUNCTION_SET(hash_functions, "Hashes", functions);

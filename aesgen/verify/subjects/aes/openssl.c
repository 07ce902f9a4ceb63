/* OpenSSL is loaded by name, so that its headers are not needed. */
#include <dlfcn.h>
#include <stdlib.h>

static void *cipher;
static int (*update)(void *, unsigned char *, int *, const unsigned char *, int);

int harness_openssl_load(const char *name)
{
    static const unsigned char zeros[16];
    void *library, *(*new_context)(void), *(*aes_128_ctr)(void);
    int (*init)(void *, void *, void *, const unsigned char *, const unsigned char *);

    /* Read when the library loads: hiding AES-NI leaves its constant-time SSSE3 code. */
    setenv("OPENSSL_ia32cap", "~0x200000000000000:~0x0", 1);
    if (!(library = dlopen(name, RTLD_NOW | RTLD_LOCAL)))
        return -1;
    *(void **)&new_context = dlsym(library, "EVP_CIPHER_CTX_new");
    *(void **)&aes_128_ctr = dlsym(library, "EVP_aes_128_ctr");
    *(void **)&init = dlsym(library, "EVP_EncryptInit_ex");
    *(void **)&update = dlsym(library, "EVP_EncryptUpdate");
    if (!new_context || !aes_128_ctr || !init || !update || !(cipher = new_context()))
        return -1;
    return init(cipher, aes_128_ctr(), NULL, zeros, zeros) == 1 ? 0 : -1;
}

int harness_openssl_ctr(unsigned char *out, const unsigned char *in, size_t len)
{
    int written;
    return update(cipher, out, &written, in, (int)len) == 1 && (size_t)written == len ? 0 : -1;
}

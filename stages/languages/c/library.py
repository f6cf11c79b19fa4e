"""Names of the C library. A repository's own `malloc` or `errno` is meant only where its declaration is included."""

STANDARD_NAMES = frozenset(
    """abort abs accept access assert atexit atoi atol bind calloc ceil chdir chmod close closedir connect dup errno
    exit fclose fcntl fflush fgets floor fopen fork fprintf fputc fputs fread free fseek fstat ftell fwrite getc
    getcwd getenv getline getopt getpid gettimeofday ioctl isalnum isalpha isdigit isspace kill listen log lseek
    main malloc max memchr memcmp memcpy memmove memset min mkdir mmap munmap offsetof open opendir perror pipe
    poll pow printf putchar puts qsort rand read readdir realloc recv remove rename select send signal sleep
    snprintf socket sprintf sqrt sscanf stat stderr stdin stdout strcasecmp strcat strchr strcmp strcpy strdup
    strerror strlen strncasecmp strncmp strncpy strndup strnlen strrchr strstr strtod strtol strtoul time tolower
    toupper unlink va_arg va_copy va_end va_list va_start vfprintf vsnprintf wait write FILE INT_MAX SIZE_MAX
    UINT_MAX bool false true""".split()  # noqa: SIM905
)

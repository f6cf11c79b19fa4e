"""Names of the C library. A repository's own `malloc` or `errno` is meant only where its declaration is included."""

STANDARD_NAMES = frozenset(
    """FILE INT_MAX SIZE_MAX UINT_MAX abort abs accept access asprintf assert atexit atoi atol basename bind bool
    calloc ceil chdir chmod clock_gettime close closedir connect dirname dlclose dlopen dlsym dup errno exit
    false fclose fcntl fflush fgets floor fopen fork fprintf fputc fputs fread free freeaddrinfo fseek fstat
    fsync ftell ftruncate fwrite getaddrinfo getc getcwd getenv getline getopt getpid gettimeofday gmtime_r
    inet_ntop inet_pton ioctl isalnum isalpha isdigit isspace kill listen localtime_r log lseek lstat main
    malloc max memchr memcmp memcpy memmove memset min mkdir mkdtemp mkstemp mmap munmap nanosleep offsetof open
    opendir perror pipe poll pow pread printf putchar puts pwrite qsort rand read readdir readlink realloc
    realpath recv remove rename rmdir scandir select send setenv signal sleep snprintf socket sprintf sqrt
    sscanf stat stderr stdin stdout strcasecmp strcat strchr strcmp strcpy strdup strerror strlcat strlcpy
    strlen strncasecmp strncmp strncpy strndup strnlen strrchr strsep strstr strtod strtok_r strtol strtoul time
    tolower toupper true unlink unsetenv usleep va_arg va_copy va_end va_list va_start vasprintf vfprintf
    vsnprintf wait write""".split()  # noqa: SIM905
)

// usage: terminal_reader read|poll|select|epoll|key|secret|game
// Prompts, waits for input in the given way, and appends what one read gives to the file "seen".
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>

static void await_input(const char *way)
{
    if (strcmp(way, "poll") == 0) {
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
    } else if (strcmp(way, "game") == 0) {
        while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 0)
            usleep(10000);
    } else if (strcmp(way, "select") == 0) {
        fd_set readers = {0};
        FD_SET(STDIN_FILENO, &readers);
        select(1, &readers, NULL, NULL, NULL);
    } else if (strcmp(way, "epoll") == 0) {
        struct epoll_event event = {.events = EPOLLIN};
        int epoll = epoll_create1(0);
        epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event);
        epoll_wait(epoll, &event, 1, -1);
    }
}

int main(int count, char **words)
{
    const char *way = count == 2 ? words[1] : "";
    int terminal = strcmp(way, "game") == 0 ? STDOUT_FILENO : STDIN_FILENO; // as curses does
    struct termios usual;
    if (tcgetattr(terminal, &usual) != 0)
        return 2;
    struct termios changed = usual;
    changed.c_lflag &= ~(strcmp(way, "key") == 0 || strcmp(way, "game") == 0 ? ICANON | ECHO : 0);
    changed.c_lflag &= ~(strcmp(way, "secret") == 0 ? ECHO : 0);
    if (changed.c_lflag != usual.c_lflag) {
        tcsetattr(terminal, TCSAFLUSH, &changed);
        usleep(100000); // nobody types faster than this
    }

    dprintf(STDOUT_FILENO, "ready? ");
    await_input(way);
    char text[100] = "";
    ssize_t size = read(STDIN_FILENO, text, sizeof text - 1);
    tcsetattr(terminal, TCSANOW, &usual);

    FILE *seen = fopen("seen", "a");
    fprintf(seen, "[%s]", text);
    return fclose(seen) != 0 || size < 0;
}

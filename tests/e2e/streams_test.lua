-- Every run has the same input, output appears once, and the descriptors are of the same kinds.
local t = require("harness")
local recordings = require("recordings")

local column = recordings.column

local function same_work(label)
  -- grep reads its own memory map, which is longer when it is counted.
  for name, slack in pairs({ exit_status = 0, bytes_read = 4096, bytes_written = 0 }) do
    local values = column("runs", name)
    t.between(values[1] - values[2], 0, slack, label .. ": " .. name)
  end
end

t.test("a file is read from the same place, and left where the first run left it", function()
  t.write("lines", "1\n2\n3\n4\n")
  local out = t.ok([[{ read -r _; luacpi record --twice -- sh -c 'read x; echo $x >>seen'
    cat; } <lines]])
  t.equal(t.read("seen"), "2\n2\n")
  t.equal(out, "3\n4\n")
end)

t.test("a pipe's unread bytes stay for the next reader", function()
  local out = t.ok([[seq 4 | { luacpi record --twice -- sh -c 'read x; echo $x >>seen'; cat; }]])
  t.equal(t.read("seen"), "1\n1\n")
  t.equal(out, "2\n3\n4\n")
  t.equal(t.ok("seq 2 | { luacpi record -- true; cat; }"), "1\n2\n")
end)

t.test("piped input is split exactly, for seeded sizes of writes and reads", function()
  local whole = t.ok("seq 200000 | tee whole")
  math.randomseed(3)
  for _ = 1, 6 do
    local written, block = 1 << math.random(5, 17), math.random(100, 1 << math.random(8, 17))
    local blocks = math.random(#whole // block)
    local command = ([[dd if=whole bs=%d status=none | { luacpi record -- \
      dd of=later bs=%d count=%d iflag=fullblock status=none; cat; }]]):format(
      written + 1, block, blocks)
    assert(t.ok(command) == whole:sub(block * blocks + 1), command)
    assert(t.read("later") == whole:sub(1, block * blocks), command)
    t.equal(recordings.runs(), 2)
  end
end)

t.test("a program may enlarge its input pipe", function()
  t.needs("/usr/bin/python3")
  t.write("enlarge.py", [[
import fcntl, sys
fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, 1 << 20)
print(len(sys.stdin.buffer.read()), file=open("seen", "a"))]])
  t.ok("head -c 50000000 /dev/zero | luacpi record --twice -- /usr/bin/python3 -S enlarge.py", 60)
  t.equal(t.read("seen"), "50000000\n50000000\n")
end)

t.test("endless and idle input hold nothing up", function()
  t.equal(t.ok("yes | luacpi record -- head -1", 30), "y\n")
  t.equal(column("runs", "bytes_written"), { "2", "2" })
  t.ok("mkfifo idle; luacpi record -- true <>idle", 30)
  t.equal(recordings.runs(), 2)
end)

t.test("a later run that wants more input than the first gets its end", function()
  t.ok("yes | luacpi record --twice -- sh -c 'if test -e ran; then cat >rest; fi; touch ran'", 30)
  t.equal(t.read("rest"), "")
end)

t.test("a socket is replayed, and replies arrive once", function()
  t.needs("python3")
  t.write("peer.py", [[
import socket, subprocess, sys, threading
ours, theirs = socket.socketpair()
child = subprocess.Popen(sys.argv[1:], stdin=theirs, stdout=theirs)
theirs.close()
def send():
    ours.sendall(b"line\n" * 200000)
    ours.shutdown(socket.SHUT_WR)
threading.Thread(target=send).start()
print(ours.makefile().read(), end="")
sys.exit(child.wait())]])
  local out = t.ok([[python3 peer.py luacpi record --twice -- sh -c \
    'echo back >&0; test -S /dev/stdin -a -S /dev/stdout && wc -l | tee -a seen']], 30)
  t.equal(out, "back\n200000\n")
  t.equal(t.read("seen"), "200000\n200000\n")
end)

t.test("grep does the same work in both runs, wherever its output goes", function()
  t.ok("seq 100000 >numbers")
  local matches = t.ok("grep 77 numbers")
  for _, form in ipairs({ "%s <numbers >out", "cat numbers | %s | cat >out",
    ": >out; %s numbers >>out", "%s <(cat numbers) >out" }) do
    t.ok(form:format("luacpi record -- grep 77"))
    assert(t.read("out") == matches, form)
    same_work(form)
  end
  t.ok("luacpi record -- grep 77 numbers >/dev/null")
  same_work("/dev/null")
  local shown = recordings.on_terminal(24, "luacpi record -q -- grep 77 numbers").out
  assert(shown:gsub("\r", "") == matches)
  same_work("terminal")
end)

t.test("later runs find the same kinds of descriptor", function()
  t.write("kinds", [[for number in 0 1 2 3 4; do
    kind=$(stat -L -c %F /proc/$$/fd/$number); test -t $number && kind=terminal
    all="$all$kind, "; done; echo "$all" >>seen]])
  recordings.on_terminal(24, "luacpi record --twice -- sh kinds 3>file 4</dev/null | cat")
  t.equal(t.read("seen"),
    ("terminal, fifo, terminal, regular empty file, character special file, \n"):rep(2))
end)

t.test("output appears once, on any descriptor", function()
  local out, err = t.ok([[luacpi record --repeat 2 -- sh -c \
    'echo 1; echo 2 >>/dev/stderr; echo 3 >&3; echo 4 >/dev/fd/4' \
    3>>log 4> >(cat >piped); wait $!]])
  t.equal({ out, err, t.read("log"), t.read("piped") }, { "1\n", "2\n", "3\n", "4\n" })
  t.equal(recordings.runs(), 3)
end)

t.test("a run that its reader ended is ended the same way again", function()
  t.equal(t.ok("luacpi record -- yes | head -1", 30), "y\n")
  t.equal(column("runs", "exit_status"), { "141", "141" })
  t.ok("luacpi run -- yes 2>&1 | head -1", 30)
  t.equal(column("runs", "exit_status"), { "141", "141" })
  t.ok("luacpi record -- echo short | head -1")
  same_work("a reader that left after the end")
end)

t.test("the program inherits none of luacpi's descriptors, and closed ones stay closed", function()
  t.write("opens.lua", "KEPT = io.open('opens.lua') return function() end")
  t.write("list", [[for number in $(seq 0 30); do
    test -e /proc/$$/fd/$number && open="$open $number"; done; echo "$open" >>seen]])
  for _, redirections in ipairs({ "< <(echo) 7< <(echo)", "<&- >&- 2>&-" }) do
    t.ok("rm -f seen; bash list " .. redirections)
    local native = t.read("seen")
    t.ok("luacpi run --twice --report-to report ./opens.lua -- bash list " .. redirections)
    t.equal(t.read("seen"), native:rep(3), redirections)
  end
end)

t.test("a pipe with both ends inherited is left alone", function()
  t.ok([[mkfifo tokens; exec 3<>tokens; echo token >&3
    luacpi record -- sh -c 'read x <&3; echo $x >&3' && read -t 5 x <&3 && test $x = token]], 30)
  t.equal(column("runs", "exit_status"), { "0", "0" })
end)

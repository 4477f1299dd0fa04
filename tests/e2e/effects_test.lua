-- A program is not run again if that would compound, or trip over, what it did.
local t = require("harness")
local recordings = require("recordings")

local column = recordings.column

-- Records the command in a folder that has only the file "data". Returns the effect that luacpi
-- names, or nil, and checks that it left the files as one native run does.
local function effect_of(command)
  local reset = "rm -rf work; mkdir work; cd work; seq 3 -1 1 >data; "
  local listing = "; find . | sort; find . -type f ! -name '*.gz' | sort | xargs -r cksum"
  local native = t.ok(reset .. command .. listing)
  t.equal(t.ok(reset .. "luacpi record -o ../luacpi.out -- " .. command .. listing), native)
  local lines = t.query([[
    print(#profile.tables.runs)
    for _, topic, text in profile.tables.notes:rows("topic", "text") do
      if topic == "side effect" then print(text) end
    end]])
  t.equal(lines[1], lines[2] and "1" or "2", command)
  return lines[2] and (lines[2]:gsub("^the program ", ""):gsub("/%S*/work/", ""))
end

local function shell(script)
  return "sh -c " .. t.quote(script)
end

t.test("harm to files is named and not repeated", function()
  t.needs("gzip")
  for command, effect in pairs({
    [shell("echo more >>data")] = "appended to data",
    [shell("echo first >>log")] = "appended to log",
    [shell("ln -s data link; echo more >>link; rm link")] = "appended to data",
    [shell("echo 9 1<>data")] = "edited data",
    [shell("echo 9 >&3") .. " 3<>data"] = "edited /dev/fd/3",
    ["gzip data"] = "removed data",
    ["rm data"] = "removed data",
    ["mv data moved"] = "renamed data to moved",
    [shell("mv data old; echo new >data")] = "renamed data to old",
    ["sed -i s/^/x/ data"] = "replaced data, which it had read",
    ["sort -o data data"] = "replaced data, which it had read",
    ["sort -o data <data"] = "replaced data, which it had read",
    ["truncate -s 0 data"] = "truncated data",
    ["truncate -s +1 data"] = "edited data",
    [shell("n=$(cat n 2>&-); echo 1$n >n")] = "created n, which a second run would read",
    ["gzip -k data"] = "created data.gz, which would be in a second run's way",
    ["ln data link"] = "created link, which would be in a second run's way",
    [shell("mkdir new && touch new/x")] = "created new, which would be in a second run's way",
    [shell("echo x >>'a\27[2Jb'")] = "appended to a?[2Jb",
  }) do
    t.equal(effect_of(command), effect, command)
  end
end)

t.test("fresh outputs, temporary files and failed attempts are harmless", function()
  for _, command in ipairs({
    "sort -o sorted data",
    "sort -o data /etc/passwd",
    "cp data copy",
    shell("echo new >data; cat data"),
    shell("echo 1 >log; echo 2 >>log"),
    shell("rm -f log; echo 1 >>log"),
    shell("mkdir -p out/deep; cat data >out/deep/copy"),
    shell("d=$(mktemp -d); echo 1 >>$d/x; mv $d/x $d/y; rm -r $d"),
    shell("echo new >part; mv part data"),
    shell("rm missing; mv missing other; mkdir data; : >>data") .. " 2>&-",
    shell("echo gone >>/dev/null; id -un"),
  }) do
    t.equal(effect_of(command), nil, command)
  end
end)

t.test("compilers, databases and interpreters are run again", function()
  t.needs("gcc", "sqlite3", "/usr/bin/python3")
  t.write("x.c", "int x;")
  t.write("module.py", "")
  t.ok("gcc -c -o x.o x.c; sqlite3 base 'create table a(b)'")
  for _, command in ipairs({
    "gcc -c -o x.o x.c",
    "sqlite3 :memory: 'select 1'",
    "sqlite3 base 'select * from a'",
    "env -u PYTHONDONTWRITEBYTECODE /usr/bin/python3 -S -c 'import module'",
  }) do
    t.ok("luacpi record -- " .. command)
    t.equal(recordings.runs(), 2, command)
  end
  t.ok("ls __pycache__/module*.pyc")
  t.ok("luacpi record -- sqlite3 base 'insert into a values (1)'")
  t.equal(t.ok("sqlite3 base 'select count(*) from a'"), "1\n")
end)

t.test("a named pipe is not opened twice", function()
  local out = t.ok("mkfifo pipe; echo once >pipe & luacpi record -- cat pipe", 30)
  t.equal(out, "once\n")
  t.contains(column("notes", "text")[1], "named pipe")
end)

t.test("a service hears from the program once, but the program's own do not count", function()
  t.needs("/usr/bin/python3")
  -- With a command, serves it on three sockets. Without, is that command.
  t.write("sockets.py", [[
import _socket as socket, os, sys
kind, port, command = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
def new():
    family = socket.AF_UNIX if kind == "unix" else socket.AF_INET
    return socket.socket(family, socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM)
address = "service" if kind == "unix" else ("127.0.0.1", port)
if port == 0:
    server = new()
    server.bind(address)
    address = server.getsockname()
    kind == "udp" or server.listen()
if command:
    os.spawnvp(os.P_WAIT, command[0], command + [kind, "1" if kind == "unix" else str(address[1])])
elif kind == "udp":
    new().sendto(b"hello", address)
else:
    new().connect(address)
if port == 0 and kind == "unix":
    os.remove(address)]])
  local python = "/usr/bin/python3 -S sockets.py "
  for kind, effect in pairs({ tcp = "127.0.0.1 port", udp = "127.0.0.1 port", unix = "service" }) do
    t.ok(("%s %s 0 luacpi record -- %s"):format(python, kind, python))
    t.equal(recordings.runs(), 1, kind)
    t.contains(column("notes", "text")[1], effect)
    t.ok(("luacpi record -- %s %s 0"):format(python, kind))
    t.equal(recordings.runs(), 2, "its own " .. kind)
  end
end)

t.test("the way out is offered, and works", function()
  local append = " -- sh -c 'echo x >>log'"
  for _, command in ipairs({ "record", "run" }) do
    local _, err = t.ok("luacpi " .. command .. append)
    for _, part in ipairs({ "appended to", "--prepare", "--twice" }) do
      t.contains(err, part, command)
    end
  end
  t.equal({ t.ok("luacpi record -q" .. append) }, { "", "" })
  t.equal(t.read("log"), "x\nx\nx\n")
  t.ok("rm log; luacpi record --twice" .. append)
  t.equal(t.read("log"), "x\nx\n")
  t.ok("luacpi record --prepare 'rm log'" .. append)
  t.equal({ t.read("log"), recordings.runs() }, { "x\n", 2 })
end)

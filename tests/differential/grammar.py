"""Seeded expressions. In a rule, `«kind»` stands for another expression; now and then it gets a wrong one."""

import json
import random
import re

VARIABLES = {
    "s": "string",
    "n": "number",
    "b": "bool",
    "l": "list(string)",
    "t": "set(string)",
    "m": "map(string)",
    "o": "object({a = string, b = list(number)})",
    "d": "any",
}
FILES = {
    "a.txt": "one\r\ntwo é\n".encode(),
    "latin.txt": b"caf\xe9",
    "marked.tpl": b"\xef\xbb\xbfa${1}\r\n",
    "dir/b.tpl": b"%{ for x in [a] ~}\n<${x}>\n%{ endfor ~}\n",
    "dir/only.tpl": b"${a}",
    "dir/deep/.c.json": b'{"a": [1, 2.50]}',
}


def texts(*strings):
    return [json.dumps(s, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{") for s in strings]


def words(text):
    return texts(*text.split())


def rules(text):
    return [rule.strip() for line in text.strip().splitlines() for rule in line.split(" ¦ ")]


# fmt: off
LEAVES = {
    "str": texts("", "a", "b", "ab", "a,b,,c", " Hello wOrld\n", "1", "-2.50", "true", "x\r\ny\n", "ßǆİ é",
                 "e\u0301x", "👩‍👩‍👧🇩🇪", "<a&b>\t\"\\", "a.b-c_d e", "www.example.com.", "1e3", "\x1f\xa0"),
    "num": ["0", "1", "2", "3", "-1", "-7", "10", "255", "0.5", "2.675", "-1.25", "0.1", "1e21", "1e-7",
            "123456789012345678901234567890", "1234567.5"],
    "int": ["0", "1", "1", "2", "2", "3", "-1", "5"],
    "bits": ["0", "1", "2", "3", "8", "40", "1.5"],
    "bool": ["true", "false"],
    "strs": ["[]", '["a"]', '["b", "a", "", "b"]', 'tolist(["x", "y"])', 'toset(["b", "a"])', '["a", 1]'],
    "nums": ["[]", "[1]", "[3, 1, 2, 10]", "tolist([0.5, 2])", "toset([10, 9])"],
    "seq": ["[]", "tolist([])", '[1, "a", true]', '[["a"], ["b", "c"]]', '[{a = 1}, {a = "x"}]',
            '["a", null]', '[{a = 1}, {b = 2}]', "toset([[2], [10]])", 'tolist([{a = "x", b = [1]}])',
            "[true, false]"],
    "map": ["{}", "{a = 1}", '{b = "x", a = "y"}', 'tomap({a = "1", c = "2"})', "{a = [1], b = {c = null}}",
            "tomap({a = 1})", '{a = ["x", "y"], b = ["x"]}', "tomap({})", "{a = null}"],
    "null": ["null", "tostring(null)", "tonumber(null)", "tolist(null)", "convert(null, map(string))"],
    "key": words("a b c"),
    "type": ["string", "number", "bool", "any", "list(string)", "list(any)", "set(any)", "set(number)",
             "map(any)", "map(string)", "list(list(any))", "list(map(any))", "object({a = any})",
             "tuple([string, any])", "object({a = string, z = optional(number)})", "map(list(string))",
             "list(object({a = optional(any)}))", "set(object({a = optional(string)}))"],
    "verb": words("%s %v %#v %q %5s| %-5s| %.2s %05s %5v %t %5t %% %[1]s%[1]v %[2]s %z % %6.1q %-05s %.0s"),
    "numverb": words("%d %5d %-5d| %05d %+d %.3d %x %#X %#o %b %f %.2f %8.1f %+08.2f %.0f %e %.1E %g %.3g %G"
                     " %v %s %10v %-08.1f| %#08x %.10g") + texts("% d"),
    "pattern": words(r"a [a-z]+ (a)(x)? (?P<n>\w)(?P<m>\d)? ^ $ \b x* . (?i)HELLO \pL+ [[:upper:]] \s+ (a|b),"
                     r" ( (?=a) (?P<n>a)(b) \.$ (?s).+ (?<n>.) \d*"),
    "slashed": words(r"/a/ /(.)(.)/ /x*/ /(?P<n>\w+)/ /\.$/ // / /(/ /^/ a ,") + texts(""),
    "replacement": words("$1 ${1}x $1x $2$1 $n ${n} $$ $ $0 \\1 - $9 ${") + texts(""),
    "cidr": words("10.0.0.0/16 10.1.2.3/8 192.168.1.0/30 0.0.0.0/0 010.001.0.0/24 1.2.3.4/32 fd00:1::/56"
                  " 2001:db8::1/126 10.0.0.0 10.0.0.0/33 10.0.0.0/255.0.0.0"),
    "time": words("2024-02-29T23:59:59Z 2001-01-02T00:04:05-07:30 1999-12-31T12:00:00.75+00:00"
                  " 2023-02-29T00:00:00Z 2024-01-01 2024-01-01t00:00:00z 2001-01-02T07:34:05Z"),
    "duration": words("1h -90m 1.5h30s 0 250ms 1d 5 +8760h -1ns .5m h"),
    "layout": texts("YYYY-MM-DD'T'hh:mm:ssZ", "EEE, DD MMM YY H:m:s AA ZZZ", "EEEE MMMM D M HH aa ZZZZ ZZZZZ",
                    "h 'o''clock' ''", "YYY", "'open", "x", "é 1"),
    "json": texts('{"a": [1, 2.50, null], "b": {}}', '"\\ud83d\\ude00\\ud800"', "1e2", "null", "[1,]", "",
                  " true ", '{"a": 1, "a": 2}', "NaN", "1 2", '"e\\u0301"', "01",
                  "[12345678901234567890.123]"),
    "csv": texts("a,b\n1,2\n", 'a,b\r\n"x,""y""","l\r\nm"\r\n\r\n', "a\n", "", "a,a\n1,2", "a,b\n1", 'a\nx"y',
                 'a\n"x', 'a\n"x"y', " a, b\n 1,\n", "\n\na\n1"),
    "yaml": texts("a: 1\nb: [x, 'y', ~]", "- yes\n- No\n- on\n- y\n- nULL", "a: &x {b: 1}\nc: *x", "# c",
                  "[010, 0o17, 0x1F, 1_000, 0b1, -0x1]", "[1.0, 1e3, .5, +1, 1., 1:30]", "a: 1\na: 2", "---",
                  "[2001-01-02, 2001-1-2T03:04:05.5+01:00, 2001-01-02 03:04:05]", ".nan", "-.inf", "!!str 1",
                  "x: &x {a: 1, b: 1}\ny:\n  a: 2\n  <<: *x\n  b: 3", "1: a\ntrue: b\n1.50: c", "~: a", "",
                  "x: &x {a: 1}\ny:\n  <<: [*x, {a: 2}]", "[a]: b", "a: 1\n---\nb: 2", "a:\n\tb: 1", "a:",
                  "a: |\r\n  x\r\n  y\r\nb: >-\r\n  p\r\n  q\r\n", "!!bool yes", "!!null a", "a: b: c",
                  "!!int '1'", "!!float 1", "!foo a", "!!binary aGk=", "!!binary ?", "*x", "&x [*x]",
                  '"\\u00e9"', "!!set {a}", "[-010, 09, 0O7, 0X1]", "'<<': {a: 1}", "a: <<", "! 1",
                  "[http://x:1, a:b]", "!!timestamp 2001-01-02"),
    "base64": words("aGk= aGk w6k= /w== aABpAA== aGl= ==== aG_=") + texts("aG\nk=", ""),
    "encoding": words("UTF-8 UTF-16LE UTF-16BE UTF-16 ISO-8859-1 windows-1252 latin1 US-ASCII Shift_JIS no"),
    "path": [*words("a.txt latin.txt dir dir/b.tpl ./dir/../a.txt none / //a//b/ . ../x a/b/.. ~x"), '""'],
    "glob": words("*.tpl ** **/*.json deep/* {b,only}.tpl [a-c].* ?.tpl **/* [^b]*.tpl"
                  " [ ./b.tpl deep/** deep ../a.txt"),
    "namespace": words("dns url oid x500 6ba7b810-9dad-11d1-80b4-00c04fd430c8 nope"),
}
# fmt: on
LEAVES["any"] = [leaf for kind in ("str", "num", "bool", "seq", "map", "null") for leaf in LEAVES[kind][:6]]
UNKNOWNS = {
    "str": ["var.s", "var.o.a"],
    "num": ["var.n"],
    "int": ["var.n"],
    "bool": ["var.b"],
    "strs": ["var.l", "var.t", '["a", var.s]', 'toset(["a", var.s])', 'tolist([var.s, "b"])'],
    "nums": ["var.o.b", "[1, var.n]"],
    "seq": ["var.l", "[var.d]", "[var.l, 1]"],
    "map": ["var.m", "var.o", '{a = "x", b = var.s}'],
    "any": [f"var.{name}" for name in VARIABLES],
}
# A sign or a quotient gets "+ 1", which does away with Terraform's negative zero.
RULES = {
    "str": rules("""
        "a${«str»}b${«num»}" ¦ "${«any»}" ¦ "x ${~ «str» ~} y" ¦ "%{ if «bool» }y%{ else }${«str»}%{ endif }"
        "%{ for k, v in «strs» ~} ${k}=${v} %{ endfor }" ¦ («bool» ? «str» : «num») ¦ «strs»[«int»]
        lower(«str») ¦ upper(«str») ¦ title(«str») ¦ chomp(«str») ¦ indent(«int», «str») ¦ strrev(«str»)
        join(«str», «strs») ¦ join("-", «strs», «nums») ¦ substr(«str», «int», «int») ¦ trim(«str», «str»)
        trimprefix(«str», «str») ¦ trimsuffix(«str», «str») ¦ trimspace(«str») ¦ tostring(«any»)
        replace(«str», «slashed», «replacement») ¦ format(«verb», «any») ¦ format(«verb», «str»)
        format(«numverb», «num») ¦ format(«numverb», «num») ¦ format("%v-%v", «seq»...) ¦ core::upper(«str»)
        base64encode(«str») ¦ base64decode(«base64») ¦ base64gzip(«str») ¦ urlencode(«str»)
        textencodebase64(«str», «encoding») ¦ textdecodebase64(«base64», «encoding») ¦ jsonencode(«any»)
        yamlencode(«any») ¦ md5(«str») ¦ sha1(«str») ¦ sha256(«str») ¦ sha512(«str») ¦ base64sha256(«str»)
        base64sha512(«str») ¦ uuidv5(«namespace», «str») ¦ tostring(length(uuid()))
        substr(timestamp(), 0, 2)
        substr(bcrypt(«key», 4), 0, 7) ¦ plantimestamp() ¦ rsadecrypt(«base64», «str»)
        rsadecrypt(file("secret.b64"), file("key.pem")) ¦ timeadd(«time», «duration»)
        formatdate(«layout», «time») ¦ cidrhost(«cidr», «num») ¦ cidrnetmask(«cidr»)
        cidrsubnet(«cidr», «bits», «bits») ¦ abspath(«path») ¦ basename(«path») ¦ dirname(«path»)
        pathexpand(«path») ¦ file(«path») ¦ filebase64(«path») ¦ filemd5(«path») ¦ filesha1(«path»)
        filesha256(«path») ¦ filesha512(«path») ¦ filebase64sha256(«path») ¦ filebase64sha512(«path»)
        templatefile("dir/b.tpl", {a = «str»}) ¦ templatestring(local.template, «map»)
        coalesce(«str», «str») ¦ element(«strs», «int») ¦ sensitive(«str»)
    """),
    "num": rules("""
        («num» + «num») ¦ («num» - «num» * «num») ¦ («num» / «num» + 1) ¦ («num» % «num») ¦ (-«num» + 1)
        abs(«num») ¦ ceil(«num») ¦ floor(«num») ¦ floor(log(«num», 2) * 1000 + 0.5) ¦ pow(«int», «int»)
        max(«num», «num») ¦ min(«nums»...) ¦ parseint(«str», 16) ¦ parseint(«key», «num») ¦ signum(«num»)
        sum(«nums») ¦ length(«any») ¦ length(«str») ¦ index(«strs», «str») ¦ index(«seq», «any»)
        tonumber(«str») ¦ timecmp(«time», «time»)
    """),
    "bool": rules("""
        («any» == «any») ¦ («strs» != «strs») ¦ («num» < «num») ¦ («num» >= «num») ¦ (!«bool»)
        («bool» && «bool») ¦ («bool» || «bool» && «bool») ¦ alltrue([«bool», «bool»])
        anytrue([«bool», «bool»])
        contains(«strs», «str») ¦ contains(«seq», «any») ¦ startswith(«str», «str») ¦ endswith(«str», «str»)
        strcontains(«str», «str») ¦ can(«any») ¦ tobool(«any») ¦ fileexists(«path») ¦ issensitive(«any»)
        («any» == null)
    """),
    "strs": rules("""
        [«str», «str»] ¦ [for x in «strs» : upper(x) if x != «str»] ¦ split(«str», «str») ¦ compact(«strs»)
        sort(«strs») ¦ distinct(«strs») ¦ keys(«map») ¦ formatlist("%s=%v", «strs», «any»)
        formatlist(«verb», «any») ¦ cidrsubnets(«cidr», «int», «int», 4) ¦ fileset("dir", «glob»)
        fileset(«path», "*.tpl") ¦ toset(«strs») ¦ tolist(«strs») ¦ setunion(«strs», «strs»)
        setintersection(«strs», «strs») ¦ setsubtract(«strs», «strs») ¦ concat(«strs», «strs»)
        matchkeys(«strs», «strs», «strs») ¦ coalescelist(«strs», «strs») ¦ sensitive(«strs»)
    """),
    "nums": rules("[«num», «num»] ¦ range(«int») ¦ range(«int», «num») ¦ range(«int», «int», «num»)"),
    "seq": rules("""
        «strs» ¦ «nums» ¦ [«any», «any»] ¦ [«map», «map»] ¦ [«seq», «seq»] ¦ [for k, v in «any» : [k, v]]
        «any»[*] ¦ «seq»[*].a ¦ «seq».*.a ¦ «seq»[*][0] ¦ («bool» ? «seq» : «seq») ¦ tolist(«seq»)
        toset(«seq»)
        chunklist(«seq», «int») ¦ concat(«seq», «seq») ¦ distinct(«seq») ¦ flatten(«seq») ¦ reverse(«seq»)
        slice(«seq», «int», «int») ¦ values(«map») ¦ setproduct(«seq», «strs») ¦ setunion(«seq», «seq»)
        regexall(«pattern», «str») ¦ csvdecode(«csv»)
    """),
    "map": rules("""
        {a = «any», b = «any»} ¦ {(«str») = «any»} ¦ {for k, v in «map» : k => [v]} ¦ tomap(«map»)
        {for v in «strs» : v => 1} ¦ {for i, v in «strs» : v => i...} ¦ merge(«map», «map») ¦ merge(«seq»...)
        merge(«map», «null») ¦ zipmap(«strs», «seq») ¦ zipmap(["a", «str»], [«any», 1]) ¦ transpose(«map»)
        («bool» ? «map» : «map») ¦ sensitive(«map»)
    """),
    "any": rules("""
        «str» ¦ «num» ¦ «bool» ¦ «seq» ¦ «map» ¦ «strs» ¦ «null» ¦ («bool» ? «any» : «any») ¦ «map»[«key»]
        «map».a ¦ «seq»[«int»] ¦ try(«any», «any») ¦ coalesce(«any», «any») ¦ element(«seq», «int»)
        one(«seq»)
        lookup(«map», «key») ¦ lookup(«map», «key», «any») ¦ convert(«any», «type») ¦ convert(«seq», «type»)
        regex(«pattern», «str») ¦ jsondecode(«json») ¦ yamldecode(«yaml») ¦ yamldecode(«yaml»)
        nonsensitive(«any») ¦ sensitive(«any») ¦ ephemeralasnull(«any»)
        templatefile("dir/only.tpl", {a = «any»})
    """),
}


def expressions(seed, rounds, unknowns=0.0):
    """Every rule `rounds` times. `unknowns` is the chance that a leaf is one."""
    rng = random.Random(seed)

    def expand(rule, depth):
        return re.sub("«([a-z0-9]+)»", lambda hole: pick(hole[1], depth), rule)

    def pick(kind, depth):
        if kind != "type" and rng.random() < 0.04:
            kind = rng.choice(["any", "null"])
        if kind in RULES and rng.random() < 0.3 * depth:
            return expand(rng.choice(RULES[kind]), depth - 1)
        leaf = rng.choice(UNKNOWNS[kind] if kind in UNKNOWNS and rng.random() < unknowns else LEAVES[kind])
        return f"({leaf})" if leaf[0] in "-0123456789" else leaf

    every = [rule for found in RULES.values() for rule in found]
    return list(dict.fromkeys(expand(rule, n % 3) for n in range(rounds) for rule in every))

# Names and lines from real files, sound or damaged, for samples that are generated.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';
no warnings 'portable';

use Cwd qw(abs_path);
use File::Copy qw(copy);
use File::Path qw(make_path);
use POSIX qw(mkfifo);
use Test::More;

use Ptprv::Script;
use Ptprv::Stacks;
use Ptprv::Test;

my ($IN_USER, $STACK, $JIT) = (~511, 0x7ffe_0000_0000, 0x7f00_0000_0000);
my $BP_SP_IP = 7 << 6;

spew('app.cc', <<'END');
#include <cstdio>
#include <vector>
namespace grid {
static inline __attribute__((always_inline)) double square(double x) { return x * x; }
template <class T> __attribute__((always_inline)) inline T norm(const std::vector<T> &all)
{
	T sum = 0;
	for (T each : all)
		sum += square(each);
	return sum;
}
}
__attribute__((noinline)) static double hidden(int n) { return grid::norm(std::vector<double>(n, 2)); }
int main(int n, char **) { return printf("%f\n", hidden(n)) < 0; }
END

sub must (@command) {
	my $result = run(@command);
	BAIL_OUT("@command failed: $result->{err}") if $result->{status};
	return $result->{out};
}

# Gives every address of the function "hidden".
sub build (@flags) {
	must(qw(c++ -O2 -g -no-pie app.cc -o app), @flags);
	my ($start, $size) = map { hex } must(qw(nm -S app)) =~ /^(\w+) (\w+) t _ZL6hiddeni$/m;
	return $start .. $start + $size - 1;
}

# A sample at each address, whose copy of the stack is full of the next address.
sub sampled_at ($path, $start, @addresses) {
	my ($data, $ns) = (Ptprv::Script->new->process(app => 10)->run(1, 0, 10), 1);
	$data->mmap([0, 0, 10], $path, start => $start, size => 1 << 20);
	$data->attr('cpu-clock', type => 1, config => 0, period => 1, registers => $BP_SP_IP, sample => [qw(REGS_USER STACK_USER)]);
	$data->sample($data->at(++$ns, 0), 'cpu-clock', ip => $_, registers => [$STACK + 64, $STACK, $_], stack => pack('Q<', $_ + 1) x 32)
		for @addresses;
	return $data->save('perf.data');
}

sub in_app (@addresses) { return sampled_at(abs_path('app'), 0x400000, @addresses) }

# For each sample, the functions and lines at its own address.
sub sites (@options) {
	return [map {
		my ($first, @frames) = @{ $_->{frames} };
		my ($last) = grep { ($first, @frames)[$_]{object} ne 'inlined' } 0 .. @frames;
		join ' < ', map { "$_->{name} " . ($_->{line} // '?') } ($first, @frames)[0 .. $last];
	} our_stacks('perf.data', @options)];
}

sub lines_only ($sites) { return [map { join ' ', /(\S+:\d+|\?)(?= <|\z)/g } @$sites] }

my $sound;
for my $flags (['-gdwarf-4'], ['-gz'], ['-gdwarf-5']) {
	subtest "built with @$flags" => sub {
		my @addresses = build(@$flags);
		in_app(@addresses);
		my (undef, @answers) = split /^0x\w+\n/m, must(qw(addr2line -aie app), map { sprintf '%x', $_ } @addresses);
		$sound = sites();
		same_list(lines_only($sound), [map { join ' ', m{([^/\n]+:\d+)}g } @answers], 'every line and inlined call is as addr2line has it');
		ok((grep { /\Asquare app\.cc:4 < (?:grid::)?norm<double> app\.cc:9 < hidden app\.cc:13\z/ } @$sound), 'with their names');
	};
}

subtest 'separate debug files' => sub {
	for my $id ('-Wl,--build-id', '-Wl,--build-id=none') {
		in_app(build($id));
		must(qw(objcopy --only-keep-debug app app.debug));
		must(qw(objcopy --strip-all --add-gnu-debuglink=app.debug app));
		same_list(sites(), $sound, "by .gnu_debuglink, with $id");
		must(qw(c++ -O1 -g app.cc -o app.debug), $id);
		is(sites()->[0], '[unknown] ?', "but not another build's");
	}
	in_app(build('-Wl,--build-id=0xabcdef0123456789'));
	make_path('.cache/debuginfod_client/abcdef0123456789', 'root/usr/lib/debug/.build-id/ab', 'root' . abs_path('.'));
	must(qw(objcopy --only-keep-debug app root/usr/lib/debug/.build-id/ab/cdef0123456789.debug));
	must(qw(strip app));
	copy('app', 'root' . abs_path('app'));
	same_list(sites(qw(--symfs root)), $sound, 'by build id');
	rename 'root/usr/lib/debug/.build-id/ab/cdef0123456789.debug', '.cache/debuginfod_client/abcdef0123456789/debuginfo';
	same_list(sites(), $sound, 'and what the user has fetched');
	unlink '.cache/debuginfod_client/abcdef0123456789/debuginfo';
	unlike(must('nm', '-D', built('bin/pt-report')), qr/dwfl_|debuginfod| connect\b/, 'nothing that could fetch is linked');
};

subtest "a JIT's map" => sub {
	make_path('root/tmp');
	sampled_at('//anon', $JIT, map { $JIT + $_ } 0x10, 0x110, 0x210);
	my @lines = (sprintf('%x 100 first one', $JIT), sprintf('0x%x 0x100 second', $JIT + 0x100));
	my @names = ('first one ?', 'second ?', '[unknown] ?');
	my $try = sub ($name, $text, $want, $warning = qr/\A\z/) {
		spew('root/tmp/perf-10.map', $text) if defined $text;
		is_deeply(sites(qw(--symfs root)), $want, $name);
		like(report(qw(--stacks --symfs root perf.data))->{err}, $warning, 'and what is said');
	};
	$try->('plain', join('', map { "$_\n" } @lines), \@names);
	$try->('with a BOM, CRLF and no last newline', "\xef\xbb\xbf" . join("\r\n\r\n", @lines), \@names);
	$try->('with lines that are wrong', join("\n", 'x' x 100_000, "\0\xff", '1 ffffffffffffffff wraps', @lines), \@names,
		qr/perf-10\.map does not name all.*2 of its lines/);
	$try->('with code that was replaced', join("\n", @lines, sprintf '%x 80 newer', $JIT), ['newer ?', @names[1, 2]], qr/several names/);
	$try->('with code inside other code', join("\n", map { sprintf '%x %x %s', $JIT + $_->[0], @$_[1, 2] } [0x110, 8, 'oldest'], [0, 0x200, 'newer'],
		[0x10, 8, 'newest']), ['newest ?', 'newer ?', '[unknown] ?'], qr/several names/);

	my $data = Ptprv::Script->new->process(app => 10)->run(1, 0, 10)->mmap([0, 0, 10], '//anon', start => $JIT, size => 4096);
	$data->forks([2, 0, 10], 20, 20)->attr('cpu-clock', type => 1, config => 0, period => 1, sample => ['CALLCHAIN']);
	$data->sample([3 + $_, 1, 20], 'cpu-clock', ip => $JIT + $_, chain => [$IN_USER, $JIT + $_]) for 0x10, 0x110;
	$data->save('perf.data');
	spew('root/tmp/perf-20.map', sprintf "%x 100 the child's\n", $JIT);
	$try->('of a forked process, and then of its parent', join("\n", @lines), ["the child's ?", 'second ?']);

	sampled_at('//anon', $JIT, map { $JIT + $_ } 0x10, 0x110, 0x210);
	unlink 'root/tmp/perf-10.map';
	mkfifo('root/tmp/perf-10.map', 0600);
	$try->('a pipe', undef, [('[unknown] ?') x 3], qr/not a plain file/);
};

subtest 'what linkers and assemblers leave' => sub {
	plan skip_all => 'the assembly is for x86-64' if must(qw(uname -m)) ne "x86_64\n";
	spew('main.c', "volatile long x;\nint main(void) { for (int i = 0; i < 9; i++) x += i * x / 7; }\nvoid unused(void) {\n",
		(map { "x += $_;\n" } 1 .. 900), "}\n");
	spew('bare.s', ".text\n.globl bare, greedy\nbare: nop; ret\n.type greedy, \@function\ngreedy: .cfi_startproc\n",
		".cfi_undefined 200000000\n", ".cfi_remember_state\n" x 50, "inside: nop; ret\n.cfi_endproc\n.size greedy, 2\n");
	must(qw(cc -O1 -g -pie -fPIE -ffunction-sections main.c bare.s -o app), '-Wl,--gc-sections,-u,bare,-z,noexecstack');
	my %at = map { /\A(\w+) T (\w+)/ ? ($2 => 0x400000 + hex $1) : () } split /\n/, must(qw(nm app));
	in_app(map({ $at{main} + $_ } 0 .. 40), @at{qw(bare greedy)});
	my @sites = @{ sites() };
	is_deeply([map { s/ .*//r } splice @sites, -2], [qw(bare greedy)], 'a label without a type is a function, unless it is inside one');
	is_deeply([grep { !/\Amain (?:\?|main\.c:2)\z/ } @sites], [], 'no line is that of dropped code');
	like(report(qw(--stacks perf.data))->{err}, qr/app is damaged, so .*callers are unknown/, 'and rules that would take all memory are refused');
};

subtest 'damaged files' => sub {
	in_app(build());
	my $whole = slurp('app');
	my %sections = map { /\] (\.\S+) +\S+ +\w+ (\w+) (\w+)/ ? ($1 => [hex $2, hex $3]) : () } split /\n/, must(qw(readelf -SW app));
	my $filled = sub ($name) { return substr($whole, 0, $sections{$name}[0]) . "\xff" x $sections{$name}[1] . substr($whole, $sections{$name}[0] + $sections{$name}[1]) };
	for my $case (['cut short', substr($whole, 0, 5000), '[unknown] ?'], ['no ELF file', 'text' x 99, '[unknown] ?'],
		['.symtab', $filled->('.symtab'), 'hidden app.cc:13'], map { [$_, $filled->($_), 'hidden ?'] } qw(.debug_info .debug_abbrev .debug_line)) {
		my ($name, $bytes, $site) = @$case;
		spew('app', $bytes);
		is(sites()->[0], $site, $name);
		like(report(qw(--stacks perf.data))->{err}, qr/\A[^\n]*warning: \S+app is damaged[^\n]*\n  [^\n]*\n\z/, "$name gets one warning");
	}

	srand 1;
	my @targets = ([0, 1000], [length($whole) - 2500, 2500], @sections{ grep { /debug|eh_frame|sym|plt|note/ } sort keys %sections });
	my @failed = grep {
		my ($bytes, $target) = ($whole, $targets[$_ % @targets]);
		substr($bytes, $target->[0] + rand $target->[1], 1, chr((0, 255, rand 256)[rand 3])) for 0 .. rand 20;
		spew('app', $bytes);
		report(qw(--stacks perf.data))->{status};
	} 1 .. 300;
	is("@failed", '', '300 files with random damage');
};

done_testing;

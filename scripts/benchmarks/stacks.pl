# unwind and name call stacks against perf script, and what taking them costs a program
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(abs_path);
use List::Util qw(min);

use Bench;
use Ptprv::Test;

my ($SPEED, $MIB, $SLOWDOWN) = (5, 256, 1.05);
my $SAMPLES_HZ = 2000;

needs_tracepoints();
spew('parse.cc', "#include <regex>\n", 'bool fits(const char *a, const char *b) { return std::regex_match(a, std::regex(b)); }');
my @COMPILE = (qw(c++ -O2 -S -o /dev/null), abs_path('parse.cc'));

# The compiler has deep and varied stacks. Plain perf stores no names, so pt-report must read the files.
sub recording ($name, $times, @recorder) {
	return cached($name, sub ($path) {
		must_run(@recorder, '-q', '-o', $path, qw(-- sh -c), 'for i in $(seq $0); do "$@"; done', $times, @COMPILE);
	});
}

my @PLAIN = (qw(perf record -N -m 32M -e cpu-clock --call-graph), 'dwarf,16384', '-F', $SAMPLES_HZ);
my @OWN = (built('bin/pt-record'), qw(--only sched --stacks --sample), $SAMPLES_HZ);
for my $case (['perf record', 'stacks-plain', @PLAIN], ['pt-record', 'stacks', @OWN]) {
	my ($title, $name, @recorder) = @$case;
	my ($input, $long) = map { recording("$name-$_.data", $_, @recorder) } 1, 10;
	printf "  by %s: %.0f MB, and %.0f MB\n", $title, map { (-s $_) / 1e6 } $input, $long;
	my $best = race(
		'perf script' => [qw(perf script -f -i), $input],
		'--no-inline' => [qw(perf script -f --no-inline -i), $input],
		'--stacks' => [built('bin/pt-report'), '--stacks', $input],
		'.folded' => [built('bin/pt-report'), $input, qw(-o out.folded)],
		'ten times' => [built('bin/pt-report'), $long, qw(-o out.folded --summary)],
		'and a page' => [built('bin/pt-report'), $long, qw(-o out.html)]);
	verdict("$_ / perf script", $best->{$_}{wall} / $best->{'perf script'}{wall}, 1 / $SPEED) for qw(--stacks .folded);
	verdict('MiB at ten times the samples', $best->{'ten times'}{mib}, $MIB);
}

# The program's own time is what GNU time sees from inside the recording.
sub cost ($name, @program) {
	my @record = (built('bin/pt-record'), '-q', '-o');
	my %how = (alone => [], 'pt-record' => [@record, qw(../plain.data --)], '--stacks' => [@record, qw(../stacks.data --stacks --)]);
	my @names = ('alone', 'pt-record', '--stacks');
	say "  $name";
	unlink @names;
	race(map { $_ => [@{ $how{$_} }, qw(time -a -f %e -o), "../$_", @program] } @names);
	my %own = map { $_ => min split ' ', slurp($_) } @names;
	printf "  --stacks writes %.1f MB a second, against %.1f; the program takes %.2f times as long as alone\n",
		(-s 'stacks.data') / 1e6 / $own{'--stacks'}, (-s 'plain.data') / 1e6 / $own{'pt-record'}, $own{'--stacks'} / $own{alone};
	return $own{'--stacks'} / $own{'pt-record'};
}

verdict('with --stacks / without', cost('computing', qw(perl -e), '$x += $_ for 1 .. 100_000_000'), $SLOWDOWN);
printf "  with --stacks / without: %.2f\n", cost('switching', qw(taskset -c 0), storm(0.04));

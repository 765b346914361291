# unwind and name call stacks against perf script, and what taking them costs a program
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(abs_path);
use List::Util qw(max min);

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

# Left to find inlined functions too, as pt-report does, perf script would take minutes.
my @PLAIN = (qw(perf record -N -m 32M -e cpu-clock --call-graph), 'dwarf,16384', '-F', $SAMPLES_HZ);
my @OWN = (built('bin/pt-record'), qw(--only sched --stacks --sample), $SAMPLES_HZ);
for my $case (['perf record', 'stacks-plain', @PLAIN], ['pt-record', 'stacks', @OWN]) {
	my ($title, $name, @recorder) = @$case;
	for my $input (map { recording("$name-$_.data", $_, @recorder) } 2, 20) {
		my @report = (built('bin/pt-report'), $input);
		printf "  by %s: %.0f MB\n", $title, (-s $input) / 1e6;
		my $best = race('perf script' => [qw(perf script -f --no-inline -i), $input], '--stacks' => [@report, '--stacks'],
			'.folded' => [@report, qw(-o out.folded --summary)], '.html' => [@report, qw(-o out.html)]);
		verdict('--stacks / perf script', $best->{'--stacks'}{wall} / $best->{'perf script'}{wall}, 1 / $SPEED);
		verdict('MiB', max(map { $best->{$_}{mib} } qw(--stacks .folded .html)), $MIB);
	}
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

# Each step waits for the one before, so its pace hardly depends on who shares the core.
spew('chain.c', 'int main(void) { double x = 2; for (long i = 0; i < 400000000; i++) x = 1 + 1 / x; return x < 0; }');
must_run(qw(cc -O2 chain.c -o chain));
verdict('with --stacks / without', cost('computing', abs_path('chain')), $SLOWDOWN);
printf "  with --stacks / without: %.2f\n", cost('switching', qw(taskset -c 0), storm(0.04));

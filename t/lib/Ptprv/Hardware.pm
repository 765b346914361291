# The checks of `make check-hardware` on a recording of t/tools/speaker.c with PT. Each is some tests.
package Ptprv::Hardware;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Exporter qw(import);
use List::Util qw(none);
use Test::More;

use Ptprv::Oracle;
use Ptprv::Speaker;
use Ptprv::Test;

our @EXPORT = qw(check_frequency check_marks check_power);

my ($FREQUENCY, $ENTERED, $LEAST_MHZ, $MOST_MHZ) = (75000020, 75000022, 100, 10_000);

# Without times, which perf rounds in its own way, or the payload of PWRE, which it may get wrong.
sub agree_on ($path, $names) {
	my @lists = map { [
		map { [@$_{qw(cpu name)}, $_->{name} eq 'pwre' ? () : $_->{text}] }
		sort { $a->{cpu} <=> $b->{cpu} } grep { $_->{name} =~ /^(?:$names)\z/ } @$_
	] } [our_events($path)], [perf_events($path)];
	return same_list(@lists, "perf script has the same $names");
}

sub values_on_cpus ($path, $type) {
	my $trace = convert($path);
	return map { $_->[2] } map { $trace->bursts($_, $type) } $trace->rows(1);
}

sub check_frequency ($path) {
	my @mhz = sort { $a <=> $b } values_on_cpus($path, $FREQUENCY);
	ok(@mhz && $mhz[0] >= $LEAST_MHZ && $mhz[-1] <= $MOST_MHZ, 'the frequency view has likely values');
	note "from $mhz[0] to $mhz[-1] MHz" if @mhz;
	return agree_on($path, 'cbr');
}

sub check_power ($path) {
	ok(scalar values_on_cpus($path, $ENTERED), 'some CPU enters a C-state');
	return agree_on($path, 'mwait|pwre|exstop|pwrx');
}

sub words_in ($deed) { return "@$deed{qw(name text)}" =~ /^mark:(?:set|add|address|begin \[)/ ? 2 : 1 }

sub check_marks ($path, $run) {
	for my $engine ([], [qw(--engine perf)]) {
		my @heard = $run->heard($path, @$engine);
		same_list((map { Ptprv::Speaker::by_worker($_, qw(name text)) } \@heard, $run->{deeds}),
			"each thread's marks and raw PTWRITEs are those it made: @$engine");
		ok(@heard && (none { $_->{cpu} < 0 } @heard), 'and none came by the buffer');
	}
	return same_list([sort map { $_->{tid} } Ptprv::Speaker::payloads(perf_events($path))],
		[sort map { ($_->{tid}) x words_in($_) } @{ $run->{deeds} }],
		'perf script gives each thread the words of those marks');
}

1;

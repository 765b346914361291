# PT recordings made outside the project: real ones against what perf script printed for them, and
# synthetic ones against the truth that they were generated from.
use v5.32;
use warnings;
use feature 'signatures';
no warnings qw(experimental::signatures portable);

use File::Basename qw(basename);
use List::Util qw(max uniq);
use Test::More;

use Ptprv::Test;

my @files = shared('pt/*.data') or plan skip_all => 'the public recordings are absent';
my $CYC_TOLERANCE_NS = 5;

sub payloads ($file) {
	my @events = grep { $_->{name} =~ /^(?:ptwrite|cbr|mwait|pwre|exstop|pwrx|lost)\z/ }
		events($file);
	$_->{text} = join ' ', split ' ', $_->{text} =~ s/ +[0-9a-f]+ \S+ \([^(]*\)\z//r for @events;
	return @events;
}

sub as_perf_prints ($event) {
	my $ns = sprintf '%010d', $event->{ns};
	substr $ns, -9, 0, '.';
	return sprintf '%s %d/%d [%03d] %s: %s: %s', $event->@{qw(comm pid tid cpu)}, $ns,
		$event->@{qw(name text)};
}

# perf repeats the name of a CBR, and adds the letters of a PTWRITE that could be text.
sub agrees_with_perf ($file, $trace) {
	my @want = map { s/ cbr: cbr:/ cbr:/r =~ s/payload: \w+\K .*| \z//r }
		grep { !/ psb: / } split /\n/, slurp("$file.expected.gz");
	my @got = grep { $_->{name} ne 'lost' } payloads($file);
	same_list([map { as_perf_prints($_) } @got], \@want, "each payload is perf's, to the ns");

	my @written = grep { $_->{name} eq 'ptwrite' } @got or return;
	my $row = $trace->thread($written[0]{tid});
	my ($low, $high) = map { [$trace->changes($row, $_)] } 75_000_030, 75_000_031;
	same_list([map { [$low->[$_][0], $high->[$_][1] << 32 | $low->[$_][1]] } keys @$low],
		[map { [$_->{ns}, hex($_->{text} =~ s/.* //r)] } @written],
		"each PTWRITE is on its thread's row");

	my $covered = @written - uniq map { $_->{ns} } @written;
	like($trace->{err}, qr/tables leave out $covered events/, 'those that share a time are told');
	return;
}

# What --text says of a packet's raw payload.
my %text_of = (
	ptwrite => sub ($p) { sprintf 'payload: %#x', $p },
	cbr => sub ($p) { $p },
	mwait => sub ($p) { sprintf 'hints: %#x extensions: %#x', $p & 0xff, $p >> 32 },
	pwre => sub ($p) {
		sprintf 'hw: %u cstate: %u sub-cstate: %u', $p >> 7 & 1, $p >> 12, $p >> 8 & 15;
	},
	exstop => sub ($p) { "IP: $p" },
	pwrx => sub ($p) {
		sprintf 'deepest cstate: %u last cstate: %u wake reason: %#x', $p & 15, $p >> 4 & 15,
			$p >> 8;
	},
	lost => sub ($) { 'PT overflow' },
);

sub agrees_with_truth ($file) {
	my @want = map { [split] } split /\n/, slurp("$file.truth") =~ s/ overflow / lost /gr;
	my @got = map { [$_->@{qw(ns cpu pid tid name)}, $_->{text} =~ s/^IP: . | freq: .*//r] }
		payloads($file);
	$_->[5] = $text_of{ $_->[4] }->(hex $_->[5]) for @want;
	@$_ = sort { $a->[1] <=> $b->[1] } @$_ for \@got, \@want;

	my $error = max map { abs(shift(@{ $got[$_] }) - shift @{ $want[$_] }) } keys @want;
	same_list(\@got, \@want, 'CPUs, threads and payloads are the truth');
	cmp_ok($error, '<=', $file =~ /-cyc\./ ? $CYC_TOLERANCE_NS : 0, 'and so are the times');
	return;
}

for my $file (@files) {
	subtest basename($file) => sub {
		my $trace = convert($file);
		-e "$file.truth" ? agrees_with_truth($file) : agrees_with_perf($file, $trace);
	};
}

done_testing;

# AUX samples and snapshots are windows on a trace, which start anywhere and may overlap.
# Each PTWRITE that follows a PSB in some window comes once, and what lies between is a gap.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Oracle;
use Ptprv::PT qw(ns_of packet setup);
use Ptprv::PerfData;
use Ptprv::Test;
use Ptprv::Tracer;

my $WINDOW = 6000;
my $LOST = 75000040;
# PTWRITEs between two windows: some overlap much, some a little, some not at all.
my @STRIDES = (600, 10, 1, 100, 900, 50, 150, 2000, 30, 700);

# Gives the windows, as [TSC, offset, bytes], and the PTWRITEs that they show, as [ns, text].
sub windows ($setup) {
	my $tracer = Ptprv::Tracer->new($setup, 24)->start(my $tsc = $setup->{start});
	my ($trace, $count, @windows, @shown) = ('', 0);
	for my $stride (@STRIDES) {
		my @fresh;
		for (1 .. $stride) {
			# MTC alone tells the time exactly only when it comes.
			($tsc) = $tracer->next_mtc($tsc + 500);
			$tracer->ptwrite($tsc, 0x8000_0000 + ++$count, 0x40_1000);
			$trace .= ($tracer->take)[0];
			push @fresh, [length $trace, ns_of($setup, $tsc), $count];
		}
		my $from = length($trace) - $WINDOW;
		my $psb = index $trace, packet('psb'), $from;
		push @windows, [$tsc + 100, $from, substr $trace, $from];
		push @shown, map { [$_->[1], $_->[2]] } grep { $_->[0] > $psb } @fresh;
	}
	return (\@windows, \@shown);
}

sub payloads (@events) {
	return [map { [$_->{ns}, hex($_->{text} =~ s/.*payload: (\S+).*/$1/r) - 0x8000_0000] }
		grep { $_->{name} eq 'ptwrite' && $_->{tid} == 10 } @events];
}

sub check ($path, $shown) {
	same_list payloads(perf_events($path)), $shown, 'perf';
	same_list payloads(our_events($path)), $shown, '--text';

	my $trace = convert($path);
	my @gaps = grep { $_->[0] < $shown->[-1][0] } $trace->bursts($trace->cpu(0), $LOST);
	same_list \@gaps, [map { [$shown->[$_ - 1][0], $shown->[$_][0], 'Between PT snapshots'] }
		grep { $shown->[$_][1] != $shown->[$_ - 1][1] + 1 } 1 .. $#$shown], 'the gaps';
	return;
}

sub recording ($setup) {
	my $data = Ptprv::PerfData->new(cpus => 1, pt => $setup);
	return $data->comm([0, 0, 10], 'app')->itrace_start([1, 0, 10]);
}

for my $timing (qw(tsc mtc)) {
	subtest "AUX samples, timed by $timing" => sub {
		my $setup = setup(timing => $timing);
		my ($data, $windows, $shown) = (recording($setup), windows($setup));
		$data->attr('cycles', type => 0, config => 0, sample => ['AUX'], aux_size => $WINDOW);
		$data->sample([ns_of($setup, $_->[0]), 0, 10], 'cycles', aux => $_->[2]) for @$windows;
		check($data->save('perf.data'), $shown);
		is_deeply([events($data->compress(COMPRESSED => 500)->save('zstd.data'))], [events('perf.data')],
			'and the same if the samples are compressed');
	};
	subtest "snapshots, timed by $timing" => sub {
		my $setup = setup(timing => $timing, snapshot => 1);
		my ($data, $windows, $shown) = (recording($setup), windows($setup));
		$data->auxtrace(0, $_->[2], reference => $_->[0], offset => $_->[1]) for @$windows;
		check($data->save('perf.data'), $shown);
	};
}

done_testing;

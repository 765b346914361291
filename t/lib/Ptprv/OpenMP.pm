# Builds t/openmp/constructs.c as a user would, records it, and reads the runtime's views.
package Ptprv::OpenMP;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Exporter qw(import);

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Test;

our @EXPORT = qw(why_no_openmp build_with can_build record_openmp line_of all_bursts value_at %TYPE);
our %TYPE = (busy => 6400011, code => 6400012, label => 6400013, source => 6400014, id => 6400016,
	subsystem => 6400017, created => 6400019, blocked => 6400020, running => 6400021,
	threads => 6400022, syscall => 6400102, waiting => 75_000_105);
my $SOURCE = source('t/openmp/constructs.c');

delete @ENV{ grep { /^(?:G?OMP|KMP)_/ } keys %ENV };

sub why_no_openmp () {
	return 'libomp or its omp-tools.h was missing at build time'
		if grep { !-e built("lib/ptprv/$_") } qw(libptomp.so gomp/libgomp.so.1);
	return why_not_live();
}

sub build_with ($cc, @flags) {
	return compile($SOURCE, cc => [$cc, qw(-D_GNU_SOURCE -fopenmp)], flags => \@flags, libs => []);
}

sub can_build ($cc) {
	return !run($cc, '-fopenmp', spew('empty.c', "#include <omp.h>\nint main(){}\n"))->{status};
}

# A hash may come first, as for run().
sub record_openmp (@args) {
	return record(ref $args[0] ? shift @args : (), qw(-q --openmp --without=pt), @args);
}

# Of the pragma that a comment names.
sub line_of ($name) {
	my ($before) = slurp($SOURCE) =~ m{(.*)/\* $name \*/}s;
	return 'constructs.c:' . (1 + $before =~ tr/\n//);
}

# On all threads: [begin, end, value, row], by time.
sub all_bursts ($trace, $view) {
	my @bursts;
	for my $row ($trace->rows(2)) {
		push @bursts, map { [@$_, $row] } $trace->bursts($row, $TYPE{$view});
	}
	@bursts = sort { $a->[0] <=> $b->[0] } @bursts;
	return @bursts;
}

# Tests ask for thousands of times, so a row's bursts are kept with it, and searched by halves.
sub value_at ($trace, $row, $view, $time) {
	my $bursts = $row->{bursts_of}{$view} //= [$trace->bursts($row, $TYPE{$view})];
	my ($low, $high) = (0, scalar @$bursts);
	while ($low < $high) {
		my $middle = ($low + $high) >> 1;
		if ($bursts->[$middle][1] <= $time) { $low = $middle + 1 } else { $high = $middle }
	}
	return $low < @$bursts && $bursts->[$low][0] <= $time ? $bursts->[$low][2] : '';
}

1;

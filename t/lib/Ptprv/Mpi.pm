# Builds, runs and records programs under the MPIs that are installed.
package Ptprv::Mpi;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Exporter qw(import);
use File::Basename qw(basename);

use Ptprv::Test;

our @EXPORT = qw(mpis mpi_build mpirun mpi_record messages_in factors);

# Open MPI must be told that root may run it, on more ranks than cores.
my %LAUNCHER = (mpich => [], openmpi => [qw(--allow-run-as-root --oversubscribe --mca btl), 'self,vader']);

sub mpis () {
	return grep { -e built("lib/ptprv/libptmpi-$_.so") && !run("mpicc.$_", '-show')->{status} } sort keys %LAUNCHER;
}

# Gives the program's path.
sub mpi_build ($mpi, $source, @flags) {
	my $program = './' . basename($source) =~ s/\..*/-$mpi/r;
	my $lib = built('lib');
	my $result = run(($source =~ /\.c\z/ ? 'mpicc' : 'mpifort') . ".$mpi", qw(-g -O1 -pthread), @flags, $source,
		'-I' . built('include'), "-L$lib", "-Wl,-rpath,$lib,--as-needed", qw(-lptmark -o), $program);
	croak "cannot compile $source: $result->{err}" if $result->{status};
	return $program;
}

sub mpirun ($mpi, $ranks, @command) { return ("mpirun.$mpi", $LAUNCHER{$mpi}->@*, '-np', $ranks, @command) }

# Takes pt-record's further options and the command. Gives what run() gives, with {files}.
sub mpi_record ($mpi, $ranks, @args) {
	unlink glob 'job.*';
	my $result = run(mpirun($mpi, $ranks, built('bin/pt-record'), qw(-q --mpi -o job.%h.%r), @args));
	croak "the job failed: $result->{err}" if $result->{status};
	return { %$result, files => [glob 'job.*'] };
}

# The messages of a trace that --extrae has laid out: from, to, tag, bytes, sent, posted, received.
sub messages_in ($path) {
	return map { +{ from => $_->[3] - 1, to => $_->[9] - 1, tag => $_->[14], bytes => $_->[13],
			sent => $_->[5], posted => $_->[11], received => $_->[12] } }
		map { [split /:/] } slurp($path) =~ /^3:.*/mg;
}

sub factors ($summary) { return { map { $_->{factor} => $_->{value} } @{ $summary->{efficiency} // [] } } }

1;

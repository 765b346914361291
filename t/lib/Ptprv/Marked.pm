# Builds marked programs as a user would, records them, and reads their regions.
package Ptprv::Marked;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Exporter qw(import);

use Ptprv::Test;

our @EXPORT = qw(compile record_marks values_on type_named $REGION);
our $REGION = 75_000_100;

# Gives the program's path. Options: cc and flags, which are lists; libs, in place of pkg-config's.
sub compile ($source, %how) {
	state $serial = 0;
	my $program = './marked' . $serial++;
	my ($cflags, $libs) = map {
		[split ' ', run('pkg-config', $_, built('lib/pkgconfig/ptmark.pc'))->{out}]
	} qw(--cflags --libs);
	my $result = run(@{ $how{cc} // [qw(cc -D_GNU_SOURCE)] }, qw(-O2 -Wall -Wextra -Werror),
		@$cflags, @{ $how{flags} // [] }, $source, qw(-x none), @{ $how{libs} // $libs },
		'-o', $program);
	croak "cannot compile $source: $result->{err}" if $result->{status};
	return $program;
}

# Leaving PT out keeps the marks in buffers on any machine.
sub record_marks (@args) { return record('-q', '--without=pt,ptwrite,pt-power', @args) }

# The labels or values of a type on a row, in order, without the stretches of 0.
sub values_on ($trace, $row, $type = $REGION) {
	return [map { $_->[2] } $trace->bursts($row, $type)];
}

sub type_named ($trace, $title) {
	return (grep { $trace->{types}{$_}{title} eq $title } keys %{ $trace->{types} })[0] // 0;
}

1;

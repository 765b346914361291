# What pt-report makes of the kernel's accounts in a recording, as t/tools/accounts.c prints it.
package Ptprv::Accounts;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Exporter qw(import);

use Ptprv::Test;

our @EXPORT = qw(accounts);

# The lines by their first word, each without it; all annotations in {stream}; and {err}.
sub accounts (@args) {
	my $result = run(built('t/accounts'), '-q', @args, qw(-o accounts.prv));
	croak "pt-report failed: $result->{err}" if $result->{status};
	croak 'the stream is not in time order' if $result->{out} =~ /^disorder/m;
	my %lines = map { $_ => [] } qw(has quota ending several_runs run_delay throttled throttled_end steal stream);
	for my $line (split /\n/, $result->{out}) {
		my ($kind, $rest) = split ' ', $line, 2;
		push @{ $lines{$kind} }, $rest // '';
		push @{ $lines{stream} }, $line if $kind =~ /^(?:run_delay|throttled|steal)/;
	}
	return { %lines, err => $result->{err} };
}

1;

"""Why a name does not work though its record is valid. These rules read other resources beside the zones."""

title: 'feat(profile): let users edit their whole profile'
changed:
  app/controllers/profiles_controller.rb: |2
     class ProfilesController < ApplicationController
       before_action :authenticate_user!

       def update
    -    current_user.update!(name: params.require(:name))
    +    current_user.update!(params.require(:user).permit!)
         redirect_to profile_path
       end
    +
    +  def search
    +    render json: User.where("name = ?", params[:name].to_s).limit(20).pluck(:name)
    +  end

       def audit
         head :forbidden unless current_user.admin
       end
     end
defects:
  - at: [permit!]
    why: Every attribute is allowed, so users can make themselves admins.
look_alikes:
  - at: [User.where]
    why: The value is bound, not interpolated.
